import { ParleyError } from "../../errors.ts";
import { readUsage } from "./card.ts";
import type { SessionOption, SlashCommand, Usage } from "./card-types.ts";
import { asRecord, asRecords, asText, type Loose } from "./loose.ts";

type Value = SessionOption["value"];

/** An option, and the request that sets it. */
interface Offered {
  option: SessionOption;
  method: string;
  params(value: Value): Loose;
}

function readChoices(list: unknown, idField: string): NonNullable<SessionOption["choices"]> {
  return asRecords(list)
    .flatMap((choice) => (choice.options ? asRecords(choice.options) : [choice]))
    .map((choice) => ({
      value: String(choice[idField]),
      name: String(choice.name ?? choice[idField]),
      description: asText(choice.description),
    }));
}

function readConfigOptions(list: unknown): Offered[] {
  const all = asRecords(list);
  const main = (name: string): Loose | undefined =>
    all.find(({ id }) => id === name) ?? all.find(({ category }) => category === name);
  return all.map((given) => ({
    option: {
      id: ["mode", "model"].find((name) => main(name) === given) ?? String(given.id),
      name: String(given.name ?? given.id),
      description: asText(given.description),
      value: typeof given.currentValue === "boolean" ? given.currentValue : String(given.currentValue),
      choices: typeof given.currentValue === "boolean" ? undefined : readChoices(given.options, "value"),
    },
    method: "session/set_config_option",
    params: (value) => ({ configId: given.id, value, ...(typeof value === "boolean" && { type: "boolean" }) }),
  }));
}

/** Modes and models as agents offered them before there were config options. */
function readOlderOptions(reply: Loose): Offered[] {
  const { currentModeId, availableModes } = asRecord(reply.modes);
  const { currentModelId, availableModels } = asRecord(reply.models);
  const both: Offered[] = [
    {
      option: { id: "mode", name: "Mode", value: String(currentModeId), choices: readChoices(availableModes, "id") },
      method: "session/set_mode",
      params: (modeId) => ({ modeId }),
    },
    {
      option: {
        id: "model",
        name: "Model",
        value: String(currentModelId),
        choices: readChoices(availableModels, "modelId"),
      },
      method: "session/set_model",
      params: (modelId) => ({ modelId }),
    },
  ];
  return both.filter(({ option }) => option.choices?.length);
}

export function accepts({ choices }: SessionOption, value: Value): boolean {
  return choices ? choices.some((choice) => choice.value === value) : typeof value === "boolean";
}

export type SessionState = ReturnType<typeof createSessionState>;

/** What a session offers and has used, kept up to date from its replies and updates. */
export function createSessionState() {
  let older: Offered[] = [];
  let config: Offered[] = [];
  let commands: SlashCommand[] = [];
  let usage: Usage | null = null;

  const offered = (): Offered[] => [
    ...older.filter(({ option }) => !config.some((each) => each.option.id === option.id)),
    ...config,
  ];

  function setValue(id: string, value: Value): void {
    for (const each of [...older, ...config]) if (each.option.id === id) each.option = { ...each.option, value };
  }

  function readReply(reply: Loose): void {
    if (reply.modes || reply.models) older = readOlderOptions(reply);
    if (asRecords(reply.configOptions).length) config = readConfigOptions(reply.configOptions);
  }

  /** Whether the update was about the session's state. */
  function readUpdate(update: Loose): boolean {
    const kind = update.sessionUpdate;
    if (kind === "config_option_update") readReply(update);
    else if (kind === "current_mode_update") setValue("mode", String(update.currentModeId ?? update.modeId));
    else if (kind === "usage_update") usage = readUsage(update, usage);
    else if (kind === "available_commands_update") {
      commands = asRecords(update.availableCommands).map(({ name, description, input }) => ({
        name: String(name),
        description: asText(description) ?? "",
        hint: asText(asRecord(input).hint),
      }));
    } else return false;
    return true;
  }

  async function set(
    id: string,
    value: Value,
    request: (method: string, params: Loose) => Promise<Loose>,
  ): Promise<void> {
    const found = offered().find(({ option }) => option.id === id);
    if (!found) {
      const ids = offered().map(({ option }) => option.id);
      throw new ParleyError(
        "INVALID_ARGUMENT",
        `This agent has no option "${id}". It has: ${ids.join(", ") || "none"}.`,
      );
    }
    if (!accepts(found.option, value)) {
      const values = found.option.choices?.map((choice) => choice.value) ?? [true, false];
      throw new ParleyError("INVALID_ARGUMENT", `${id} must be one of: ${values.join(", ")}.`);
    }
    const reply = await request(found.method, found.params(value));
    setValue(id, value);
    readReply(reply);
  }

  return {
    readReply,
    readUpdate,
    set,
    options: (): SessionOption[] => offered().map(({ option }) => option),
    commands: (): SlashCommand[] => commands,
    usage: (): Usage | null => usage,
  };
}
