import { type Happening, nameOf, type TurnHappening } from "../follow/happenings.ts";
import { type Output, oneLine, safe, styled } from "../output.ts";

const TOOL_LINE = 160;

/** Answers go to standard output, under their authors' names. What agents do goes to standard error. */
export function createScreen(out: Output, isJson: boolean) {
  const toolsShown = new Map<string, string>();
  let speaker: string | undefined;
  let isMidLine = false;
  let held: Happening[] | undefined;

  function endLine(): void {
    if (isMidLine) out.print();
    isMidLine = false;
  }

  function write(id: string, name: string, text: string): void {
    const shown = safe((speaker === id ? text : text.replace(/^\s*\n/, "")).replaceAll("\r", ""));
    if (!shown) return;
    if (speaker !== id) {
      endLine();
      if (speaker) out.print();
      out.print(styled("cyan", oneLine(name)));
      speaker = id;
    }
    process.stdout.write(shown);
    isMidLine = !shown.endsWith("\n");
  }

  function note(happening: TurnHappening, style: "dim" | "red", text: string): void {
    endLine();
    out.note(styled(style, `${nameOf(happening)} ${text}`));
  }

  function draw(happening: Happening): void {
    if (isJson) out.json(happening);
    else if (happening.type === "message") {
      const { id, author_name, content } = happening.message;
      write(id, author_name, content);
    } else if (happening.type === "text") write(happening.turn_id, nameOf(happening), happening.text);
    else if (happening.type === "turn_end" && happening.status !== "completed") {
      note(happening, happening.error ? "red" : "dim", happening.error ? `failed: ${happening.error}` : "stopped");
    } else if (happening.type === "tool" && happening.tool.status !== "pending") {
      // A pending call's title is often a placeholder.
      const { id, title, command, status, permission } = happening.tool;
      const mark = permission === "rejected" ? "rejected:" : status === "failed" ? "failed:" : "›";
      const key = `${happening.turn_id} ${id}`;
      if (toolsShown.get(key) !== mark)
        note(happening, "dim", `${mark} ${oneLine(command ?? title).slice(0, TOOL_LINE)}`);
      toolsShown.set(key, mark);
    }
  }

  return {
    endLine,
    show: (happening: Happening): void => void (held ? held.push(happening) : draw(happening)),

    /** Keeps the others' work off the screen while the person answers. */
    async hold<Result>(work: () => Promise<Result>): Promise<Result> {
      endLine();
      held = [];
      try {
        return await work();
      } finally {
        const missed = held;
        held = undefined;
        missed.forEach(draw);
      }
    },
  };
}
