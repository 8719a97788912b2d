import type { PromptBlock } from "../adapters/acp/session-types.ts";
import { storedFile } from "../bus/attachments.ts";
import type { Message, Thread } from "../bus/context.ts";
import { headline } from "../bus/message-view.ts";
import { LIMITS } from "../limits.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import type { Seats } from "./seats.ts";

const UNSEEN = { limit: 500, bytes: 256 * 1024 };
/** Of what did not fit, the messages that woke the seat still go in, up to this much text. */
const WAKER_BYTES = LIMITS.messageBytes;
const IMAGE_BYTES = 30 * 1024 * 1024;
const IMAGES = 20;
const NAMED_OTHERS = 24;

/** What a turn's prompt is made from. */
export interface Reading {
  messages: Message[];
  /** Some unseen messages did not fit. */
  isPartial: boolean;
}

export interface Prompt {
  blocks: PromptBlock[];
  /** Set if it leaves no message unseen. `briefing` stands for all that the session has then been told of its seat. */
  told?: Pick<Seat, "briefing">;
}

export type Prompts = ReturnType<typeof createPrompts>;

const text = (content: string): PromptBlock => ({ type: "text", text: content });

/** Agents run a prompt's blocks together, so a line of a message must not pass for the start of the next one. */
const quoted = (content: string): string => content.replace(/^(?=\[\d+\] (?:@|operator|system))/gim, "\\");

const rules = (handle: string): string =>
  [
    `You are @${handle} in a Parley thread that you share with a person (operator) and maybe other agents.`,
    "Its messages follow, each under a line with its number and author. All that you write is posted as your answer.",
    "To ask another agent for something, write its @handle and end your turn: you are woken with its answer.",
    "Each @handle costs a turn, so leave the @ out when you only speak of someone.",
    "When another agent's message needs no answer, answer exactly PASS, and nothing is posted.",
  ].join(" ");

export function createPrompts({ bus: { pages, messages, members, attachments }, config }: TeamOptions, seats: Seats) {
  /** The part of a briefing that can change during a session. */
  function situation(seat: Seat, thread: Thread): string {
    // Of the agents that have joined a crowded thread, the oldest are long gone.
    const joined = members.list(thread, NAMED_OTHERS + 1).filter(({ agent }) => agent.kind !== "seat");
    const others = [...seats.in(thread.key).filter(({ id }) => id !== seat.id), ...joined.reverse()];
    const handles = others.slice(0, NAMED_OTHERS).map(({ handle }) => `@${handle}`);
    return [
      handles.length ? `Also here: ${handles.join(", ")}.` : "No other agent is here now.",
      seat.permissions === "read-only" && "You may read files in your folder, but not change them or run commands.",
      seat.worktree &&
        `Your folder is a git worktree of your own, on the branch ${seat.worktree.branch}. The operator merges it.`,
      seat.role && `Your role: ${seat.role}`,
      thread.systemPrompt,
      config.language !== "English" && `Write in ${config.language}.`,
    ]
      .filter(Boolean)
      .join("\n");
  }

  async function blocksOf(all: Message[], withImages: boolean): Promise<PromptBlock[]> {
    const left = { images: withImages ? IMAGES : 0, bytes: IMAGE_BYTES };
    const groups: PromptBlock[][] = [];
    // Newest first, so that those are the ones whose images fit.
    for (const message of all.toReversed()) {
      const images: PromptBlock[] = [];
      const stored: string[] = [];
      for (const attachment of message.metadata?.attachments ?? []) {
        const [image] = left.images > 0 ? await attachments.images([attachment]) : [];
        const file = storedFile(attachment.url);
        if (image && image.data.length <= left.bytes) {
          left.images--;
          left.bytes -= image.data.length;
          images.push({ type: "image", ...image });
        } else if (file) stored.push(`\n(${JSON.stringify(attachment.name)} is the file ${attachments.pathOf(file)})`);
      }
      groups.push([text(`${headline(message)}\n${quoted(message.content)}${stored.join("")}\n\n`), ...images]);
    }
    return groups.reverse().flat();
  }

  async function recap(seat: Seat, thread: Thread): Promise<PromptBlock[]> {
    const page = pages.read(thread, { before: seat.seenSeq + 1 });
    // Its own last answer came after the last message that it was given.
    const own = pages.read(thread, { after: seat.seenSeq }).messages.filter(({ authorId }) => authorId === seat.id);
    const start = page.hasMore ? "The latest part of the thread so far" : "The thread so far";
    return [
      text(`This is a new session. ${start}, which has been dealt with:\n\n`),
      ...(await blocksOf([...page.messages, ...own], false)),
      text("New messages:\n\n"),
    ];
  }

  return {
    /** The messages up to `upTo` that a seat has not seen: the newest that fit, and those that woke it. */
    read(seat: Seat, thread: Thread, { upTo, wokenBy }: Pick<Turn, "upTo" | "wokenBy">): Reading {
      const query = { ...UNSEEN, before: upTo + 1, except: seat.id };
      const all = pages.read(thread, { ...query, after: seat.seenSeq });
      const isNews = ({ authorKind, seq }: Message): boolean => authorKind !== "operator" || seq > seat.heardSeq;
      if (!all.hasMore) return { messages: all.messages.filter(isNews), isPartial: false };
      const newest = pages.read(thread, query).messages;
      const wakers: Message[] = [];
      let left = WAKER_BYTES;
      for (const seq of wokenBy.toReversed()) {
        const message = left > 0 && seq < (newest[0]?.seq ?? 0) ? messages.at(thread, seq) : undefined;
        if (!message) continue;
        wakers.unshift(message);
        left -= message.content.length;
      }
      return { messages: [...wakers, ...newest], isPartial: true };
    },

    /** A slash command only works as the start of a prompt, and takes whatever follows for its arguments. */
    async command(line: string, seat: Seat, { messages: unseen }: Reading): Promise<Prompt> {
      const images = await attachments.images(unseen.at(-1)?.metadata?.attachments);
      const blocks = [text(line), ...images.map((image) => ({ type: "image" as const, ...image }))];
      return { blocks, told: unseen.length === 1 ? { briefing: seat.briefing } : undefined };
    },

    async compose(seat: Seat, thread: Thread, reading: Reading, takesImages: boolean): Promise<Prompt> {
      const now = situation(seat, thread);
      const briefing = Bun.hash(now).toString(36);
      const isNew = seat.briefing === null;
      const blocks: PromptBlock[] = [];
      if (!seat.briefing) blocks.push(text(`${rules(seat.handle)}\n${now}\n\n`));
      else if (seat.briefing !== briefing) blocks.push(text(`From now on:\n${now}\n\n`));
      if (isNew && seat.seenSeq > 0) blocks.push(...(await recap(seat, thread)));
      if (reading.isPartial) blocks.push(text("Some earlier messages are left out here. msg_list reads them.\n\n"));
      return { blocks: [...blocks, ...(await blocksOf(reading.messages, takesImages))], told: { briefing } };
    },
  };
}
