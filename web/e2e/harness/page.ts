import type { Locator, Page } from "@playwright/test";

export const rail = (page: Page) => page.getByRole("navigation", { name: "Sessions" });
export const card = (page: Page, name: string) => page.getByRole("region", { name });
export const changes = (page: Page) => page.getByRole("region", { name: "Changes" });
export const chat = (page: Page) => page.getByRole("region", { name: "Conversation" });
export const screen = (page: Page) => page.locator(".xterm-rows");

/** Returns the text of the terminal's rows, as the page draws them. */
export async function terminalRows(page: Page): Promise<string[]> {
  const rows = await screen(page).locator("> div").allTextContents();
  return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd());
}

export async function focusTerminal(page: Page) {
  await page.getByRole("textbox", { name: "Terminal input" }).focus();
}

export async function enterLine(page: Page, line: string) {
  await page.keyboard.type(line);
  await page.keyboard.press("Enter");
}

/** Collects each request that could change something, and each frame of a WebSocket that opens from now on. */
export function watchSent(page: Page): unknown[] {
  const sent: unknown[] = [];
  page.on("request", (request) => request.method() !== "GET" && sent.push(request.url()));
  page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => sent.push(payload)));
  return sent;
}

export const button = (page: Page | Locator, name: string) => page.getByRole("button", { name, exact: true });
export const composer = (page: Page) => page.getByRole("textbox", { name: "Message" });

export const sentMessage = (page: Page, text: string) =>
  page.getByRole("article", { name: "Your message" }).filter({ hasText: text });
