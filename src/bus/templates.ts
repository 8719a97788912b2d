import { eq } from "drizzle-orm";
import * as v from "valibot";
import { POLICIES } from "../config.ts";
import { ParleyError } from "../errors.ts";
import { iso } from "../ids.ts";
import { jsonObject, text, words } from "../input.ts";
import { type JsonObject, type TemplateSeat, templates } from "../store/schema/bus.ts";
import type { Caller, Context } from "./context.ts";
import { checkJson } from "./metadata.ts";
import { tidy } from "./names.ts";
import type { SecretFilter } from "./secrets.ts";

type Template = typeof templates.$inferSelect;

export const SystemPrompt = text(32_000);

const TemplateSeats = v.pipe(
  v.array(
    v.object({
      adapter: words(80),
      handle: v.optional(words(64)),
      role: v.optional(text(8000)),
      permissions: v.optional(v.picklist(POLICIES)),
      worktree: v.optional(v.boolean()),
    }),
  ),
  v.maxLength(16),
);

export const NewTemplate = v.object({
  id: words(100),
  name: words(200),
  description: v.optional(text(4000)),
  system_prompt: v.optional(SystemPrompt),
  default_metadata: v.optional(jsonObject),
  seats: v.optional(TemplateSeats),
});

export interface TemplateView {
  id: string;
  name: string;
  description: string | null;
  system_prompt: string | null;
  default_metadata: JsonObject | null;
  /** The team that the operator starts with this template. */
  seats: TemplateSeat[];
  is_builtin: boolean;
  created_at: string;
}

const builtIn = (id: string, name: string, description: string, systemPrompt: string): Template => ({
  id,
  name,
  description,
  systemPrompt,
  defaultMetadata: null,
  seats: null,
  createdAt: 0,
});

const BUILT_IN = [
  builtIn(
    "code-review",
    "Code Review",
    "Find what is wrong with a change before it is merged.",
    "Review the change together. Look for wrong behaviour first, then for security holes, then for what will be hard to maintain. Give each finding a file and line, say how it fails, and propose a fix. Mark what must change before merging apart from what is only a preference.",
  ),
  builtIn(
    "security-audit",
    "Security Audit",
    "Trace untrusted input and rate what it can reach.",
    "Audit the code for security. Follow untrusted input from where it enters to where it is used, and check authentication, authorisation and the handling of secrets. Rate each finding critical, high, medium or low, with its evidence and a remedy. Never paste a real credential.",
  ),
  builtIn(
    "architecture",
    "Architecture Discussion",
    "Weigh designs and settle on one.",
    "Settle a design question. Agree on the constraints first, then compare at least two designs by their cost, their failure modes and how hard they are to undo. End with one recommendation and what would change it.",
  ),
  builtIn(
    "brainstorm",
    "Brainstorm",
    "Collect many ideas, then pick a few.",
    "Collect ideas before judging any. Keep each one short, build on those of others, and include some unlikely ones. When new ideas run out, group them and choose the three most worth trying.",
  ),
];

const view = (template: Template): TemplateView => ({
  id: template.id,
  name: template.name,
  description: template.description,
  system_prompt: template.systemPrompt,
  default_metadata: template.defaultMetadata,
  seats: template.seats ?? [],
  is_builtin: BUILT_IN.includes(template),
  created_at: iso(template.createdAt),
});

declare module "./events.ts" {
  interface EventMap {
    "template.changed": { id: string };
  }
}

export type Templates = ReturnType<typeof createTemplates>;

export function createTemplates({ store, events }: Context, secrets: SecretFilter) {
  const { db } = store;

  function find(id: string): TemplateView | undefined {
    const template =
      BUILT_IN.find((each) => each.id === id) ?? db.select().from(templates).where(eq(templates.id, id)).get();
    return template && view(template);
  }

  function get(id: string): TemplateView {
    const template = find(id);
    if (!template) throw new ParleyError("NOT_FOUND", `No template has the id ${id}. template_list shows them.`);
    return template;
  }

  /** A team is launched with the operator's rights, so only the operator decides what is in one. */
  function guardTeam(caller: Caller, seats: TemplateSeat[] | undefined): void {
    if (seats?.length && caller.kind !== "operator") {
      throw new ParleyError("AUTHENTICATION_REQUIRED", "A template with seats needs the operator's token.");
    }
  }

  return {
    find,
    get,
    list: (): TemplateView[] =>
      [...BUILT_IN, ...db.select().from(templates).orderBy(templates.createdAt).all()].map(view),

    create: (caller: Caller, input: v.InferOutput<typeof NewTemplate>): Promise<TemplateView> =>
      store.write(() => {
        guardTeam(caller, input.seats);
        secrets.refuse(
          input.name,
          input.description,
          input.system_prompt,
          checkJson("default_metadata", input.default_metadata),
        );
        const id = tidy(input.id);
        if (find(id))
          throw new ParleyError("CONFLICT", `A template has the id ${id} already. Choose another.`, { field: "id" });
        const { description, system_prompt: systemPrompt, default_metadata: defaultMetadata, seats } = input;
        const row = {
          id,
          name: tidy(input.name),
          description,
          systemPrompt,
          defaultMetadata,
          seats,
          createdAt: Date.now(),
        };
        events.emit("template.changed", { id });
        return view(db.insert(templates).values(row).returning().get());
      }),

    remove: (caller: Caller, id: string): Promise<void> =>
      store.write(() => {
        const template = get(id);
        if (template.is_builtin) throw new ParleyError("FORBIDDEN", "A built-in template cannot be deleted.");
        guardTeam(caller, template.seats);
        db.delete(templates).where(eq(templates.id, id)).run();
        events.emit("template.changed", { id });
      }),
  };
}
