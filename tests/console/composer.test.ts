import { expect } from "bun:test";
import { join } from "node:path";
import { useBrowser } from "../support/browser.ts";
import { until } from "../support/rest.ts";
import { PNG } from "../support/samples.ts";
import { startTeam } from "../support/team.ts";
import { button, composer, field, message, send, sidebar } from "./page.ts";

const { test, open } = useBrowser();

test("@ completes agents and files, / completes commands, and it says who will be woken", async () => {
  const team = await startTeam();
  await Bun.write(join(team.workspace, "src/cart.ts"), "");
  const ann = await team.seat("ann");
  await team.adapter("bob");
  await team.say("Hello");
  const page = await open(team.bus, `/threads/${team.thread}`);
  await page.getByText("Wakes @ann").waitFor();

  async function complete(typed: string, option: RegExp) {
    await composer(page).pressSequentially(typed);
    await page.getByRole("option", { name: option, selected: true }).waitFor();
    await composer(page).press("Enter");
  }
  await complete("@bo", /bob/);
  await complete("read @car", /src\/cart.ts/);
  expect(await composer(page).inputValue()).toBe("@bob read `src/cart.ts` ");
  await page.getByText("Wakes @bob (joins)").waitFor();
  await composer(page).press("Enter");
  await message(page, "Hello from bob").waitFor();

  await complete("@ann /rev", /review/);
  await composer(page).press("Enter");
  await until(() => ann.prompts().includes("/review"));
});

test("Enter sends, but not during an IME composition or with Shift", async () => {
  const team = await startTeam();
  const page = await open(team.bus, `/threads/${team.thread}`);
  await composer(page).focus();
  const ime = await page.context().newCDPSession(page);
  await ime.send("Input.imeSetComposition", { text: "にほんご", selectionStart: 4, selectionEnd: 4 });
  await ime.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await ime.send("Input.insertText", { text: "日本語" });
  // Safari's way: the key comes after the composition has ended.
  await ime.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two");
  await page.keyboard.press("Enter");
  await message(page, "two").waitFor();
  expect((await team.messages()).map(({ content }) => content)).toEqual(["日本語\ntwo"]);
});

test("each thread keeps its draft, through a reload and a refusal", async () => {
  const team = await startTeam({}, { topic: "first" });
  await team.bus.thread({ topic: "second" });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await composer(page).fill("Half a thought");
  await sidebar(page).getByText("second").click();
  await page.getByRole("heading", { name: "second" }).waitFor();
  expect(await composer(page).inputValue()).toBe("");
  await page.goBack();
  await page.reload();
  expect(await composer(page).inputValue()).toBe("Half a thought");

  await page.route("**/messages", (route) => route.fulfill({ status: 507, json: { detail: "The disk is full." } }));
  await composer(page).press("Enter");
  await page.getByRole("alert").getByText("The disk is full.").waitFor();
  expect(await composer(page).inputValue()).toBe("Half a thought");
});

test.each(["paste", "drop"])("an image is attached by %s", async (way) => {
  const team = await startTeam();
  const page = await open(team.bus, `/threads/${team.thread}`);
  await page.getByText("Wakes nobody").waitFor();
  await composer(page).evaluate(
    (box, [way, png]) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(atob(png!), (byte) => byte.charCodeAt(0))], "dot.png"));
      const init = { bubbles: true, clipboardData: data, dataTransfer: data };
      box.dispatchEvent(way === "paste" ? new ClipboardEvent(way, init) : new DragEvent("drop", init));
    },
    [way, PNG],
  );
  await button(page, "Remove dot.png").waitFor();
  await button(page, "Send").click();
  await page.locator("[data-seq]").getByAltText("dot.png").waitFor();
  expect((await team.messages())[0].metadata.attachments).toMatchObject([{ type: "image", name: "dot.png" }]);
});

test("a note is hidden from agents and wakes none", async () => {
  const team = await startTeam();
  await team.seat("ann");
  const page = await open(team.bus, `/threads/${team.thread}`);
  await button(page, "Hide from agents").click();
  await send(page, "@ann is slow today");
  await message(page, "slow today").getByText("Hidden from agents").waitFor();
  await team.settled();
  expect([await team.turns(), await team.bus.guest.get(`${team.path}/messages`)]).toEqual([[], []]);
});

test("a whole handle is completed to itself, though a longer one starts with it", async () => {
  const team = await startTeam();
  for (const name of ["anna", "ann"]) await team.seat(name);
  const page = await open(team.bus, `/threads/${team.thread}`);
  await composer(page).pressSequentially("@ann");
  await page.getByRole("option", { name: /anna/ }).waitFor();
  await composer(page).press("Enter");
  expect(await composer(page).inputValue()).toBe("@ann ");
});

test("two tabs share a draft with the message that it answers, and sending empties both", async () => {
  const team = await startTeam();
  const asked = await team.post("Which one?");
  const page = await open(team.bus, `/threads/${team.thread}`);
  const other = await page.context().newPage();
  await other.goto(page.url());
  await composer(other).waitFor();
  await message(page, "Which one?").hover();
  await button(page, "Reply").click();
  await page.keyboard.type("The red one");
  await until(async () => (await composer(other).inputValue()) === "The red one");
  await other.reload();
  await composer(other).press("Enter");
  await message(other, "The red one").waitFor();
  await until(async () => (await composer(page).inputValue()) === "");
  expect((await team.messages()).at(-1).reply_to_msg_id).toBe(asked.id);
});

test("a send that fails after the person has left the thread is reported", async () => {
  const team = await startTeam();
  await team.bus.thread({ topic: "second" });
  const page = await open(team.bus, `/threads/${team.thread}`);
  const left = Promise.withResolvers<void>();
  await page.route("**/messages", (route) => left.promise.then(() => route.abort()));
  await send(page, "Important");
  await sidebar(page).getByText("second").click();
  await page.getByRole("heading", { name: "second" }).waitFor();
  left.resolve();
  await page.getByText("Your message was not sent").waitFor();
  await page.goBack();
  await until(async () => (await composer(page).inputValue()) === "Important");
});

test("New thread suggests the latest folder, and keeps its message until a thread is started", async () => {
  const team = await startTeam();
  const page = await open(team.bus, "/new");
  await until(async () => (await field(page, "Folder").inputValue()) === team.workspace);
  await field(page, "First message").fill("A long plan");
  await page.keyboard.press("Escape");
  await button(page, "New thread").click();
  await button(page, "Start").click();
  await message(page, "A long plan").waitFor();
  await button(page, "New thread").click();
  expect(await field(page, "First message").inputValue()).toBe("");
});
