import type { Command } from "commander";
import type { ChatTokenView } from "../bus/chat-tokens.ts";
import type { Cli } from "./context.ts";
import { localTime } from "./output.ts";

export function define(command: Command, cli: Cli): void {
  const { out } = cli;
  command.description("Make, list and revoke chat-only tokens, for agents on other machines.");

  command
    .command("create")
    .description("Make a token and print it, this once.")
    .argument("<name>", "Whom it is for.")
    .action(async (name: string) => {
      const made = await (await cli.client()).post<ChatTokenView & { token: string }>("/api/tokens", { name });
      out.result(made, () => {
        out.print(made.token);
        out.note('It is not shown again. A client sends it as "Authorization: Bearer <token>".');
      });
    });

  command
    .command("list")
    .description("List the tokens in force.")
    .action(async () => {
      const tokens = await (await cli.client()).get<ChatTokenView[]>("/api/tokens");
      const rows = tokens.map(({ id, name, created_at }) => [id, localTime(created_at), name]);
      out.result(tokens, () =>
        out.table(["ID", "CREATED", "NAME"], rows, 'No tokens. "parley token create <name>" makes one.'),
      );
    });

  command
    .command("revoke")
    .description("Revoke a token, and end the connections that use it.")
    .argument("<token>", "Its id or name.")
    .action(async (name: string) => {
      await (await cli.client()).delete(`/api/tokens/${encodeURIComponent(name)}`);
      out.result({ revoked: name }, () => out.print(`Revoked ${name}.`));
    });
}
