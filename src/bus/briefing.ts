import type { Message, Thread } from "./context.ts";
import type { Participant } from "./members.ts";
import { SYSTEM, toMessage } from "./messages.ts";
import { fold } from "./names.ts";

interface Phrases {
  rules: string;
  others: string;
  administrator: string;
  participant: string;
}

const ENGLISH: Phrases = {
  rules:
    "You share this thread with a person (operator) and other agents. Speak only through msg_post {reply_token, content}; add wait: true to get the answers. Listen with msg_wait {reply_token}, and call it again when it returns nothing. Always use your newest reply_token. Address others as @handle. Agree before editing the same files. Never post secrets.",
  others: "Here:",
  administrator: "You are the administrator: coordinate the work.",
  participant: "You are a participant: follow the operator and the administrator.",
};

const CHINESE: Phrases = {
  rules:
    "你与一位用户（operator）和其他智能体共用此会话。只通过 msg_post {reply_token, content} 发言；加上 wait: true 可等待回复。用 msg_wait {reply_token} 接收消息，没有消息时再次调用。始终使用最新的 reply_token。用 @handle 称呼他人。修改同一文件前先商量。不要发送密钥。请使用中文。",
  others: "在场：",
  administrator: "你是管理员：请协调工作。",
  participant: "你是参与者：请听从用户和管理员的安排。",
};

const JAPANESE: Phrases = {
  rules:
    "このスレッドは人（operator）と他のエージェントとの共有です。発言は msg_post {reply_token, content} のみ。wait: true で返信を待てます。受信は msg_wait {reply_token}、空なら再度呼びます。常に最新の reply_token を使い、相手は @handle で呼びます。同じファイルの編集は事前に相談し、秘密情報は投稿しないこと。日本語で書いてください。",
  others: "参加者：",
  administrator: "あなたは管理者です。作業を調整してください。",
  participant: "あなたは参加者です。人と管理者の指示に従ってください。",
};

const NAMED_OTHERS = 12;

function phrasesIn(language: string): Phrases {
  const name = fold(language);
  if (/^zh\b|chinese|中文/.test(name)) return CHINESE;
  if (/^ja\b|japanese|日本語/.test(name)) return JAPANESE;
  return /^en\b|english/.test(name) ? ENGLISH : { ...ENGLISH, rules: `${ENGLISH.rules} Write in ${language}.` };
}

/** What an MCP agent is told when it joins: how to take part, who else is there, and the thread's own prompt. It has seq 0 and is not stored. */
export function briefing(thread: Thread, language: string, others: Participant[] = []): Message {
  const phrases = phrasesIn(language);
  const handles = others.slice(-NAMED_OTHERS).map(({ handle }) => `@${handle}`);
  const content = [phrases.rules, handles.length && `${phrases.others} ${handles.join(" ")}`, thread.systemPrompt]
    .filter(Boolean)
    .join("\n");
  return toMessage(thread, 0, { ...SYSTEM, content, createdAt: thread.createdAt });
}

export const roleAssignment = (isAdministrator: boolean, language: string): string =>
  phrasesIn(language)[isAdministrator ? "administrator" : "participant"];
