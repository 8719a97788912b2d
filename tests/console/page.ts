import type { Page } from "playwright-core";
import { until } from "../support/rest.ts";

type Name = string | RegExp;
type Within = Pick<Page, "getByRole">;

export const button = (within: Within, name: Name) => within.getByRole("button", { name, exact: true });
export const field = (within: Pick<Page, "getByLabel">, name: Name) => within.getByLabel(name, { exact: true });
export const composer = (page: Page) => page.getByRole("textbox", { name: "Message", exact: true });
export const dialog = (page: Page) => page.getByRole("dialog").last();
export const sidebar = (page: Page) => page.getByRole("navigation", { name: "Threads" });
export const panel = (page: Page) => page.getByRole("complementary", { name: "Participants" });
/** A stored message, as opposed to a turn that is still running. */
export const message = (page: Page, text: Name) => page.locator("[data-seq]").filter({ hasText: text });

export async function choose(within: Within, menu: Name, item: Name): Promise<void> {
  await button(within, menu).click();
  await within.getByRole("menu").getByText(item, { exact: true }).click();
}

export async function send(page: Page, text: string): Promise<void> {
  await composer(page).fill(text);
  await composer(page).press("Enter");
}

export const shownSeqs = (page: Page): Promise<number[]> =>
  page.locator("[data-seq]").evaluateAll((all) => all.map((each) => Number(each.dataset.seq)));

export const untilTitle = (page: Page, title: string) => until(async () => (await page.title()) === title);

/** Decisions take no answer for a moment after one has come or gone. */
export const decisionsReady = (page: Page) => page.locator(".decision [aria-disabled=false]").first().waitFor();
