import { join } from "node:path";
import { write } from "./harness/andon";
import { card, changes, rail, screen } from "./harness/page";
import { expect, test } from "./harness/test";

test("a link signs in once, with no cookie, and signing out revokes the token", async ({ andon, page, context }) => {
  const signedOut = page.getByRole("heading", { name: "This browser is signed out" });
  await page.goto(andon.core.url);
  await expect(signedOut).toBeVisible();

  const link = await andon.link("/sessions");
  await page.goto(link);
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  await page.reload();
  await expect(page.getByText("Connected", { exact: true })).toBeVisible();
  expect(await context.cookies()).toEqual([]);

  const token = await page.evaluate(() => localStorage.getItem("andon.token") ?? "");
  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await expect(signedOut).toBeVisible();

  await page.evaluate((revoked) => localStorage.setItem("andon.token", revoked), token);
  await page.goto(link);
  await expect(page.getByRole("alert")).toContainText("That link did not work");
});

test("HTML in a title, a file name, a diff or the terminal stays text", async ({ andon, page, serve, context }) => {
  const fetched: unknown[] = [];
  const mock = await serve(({ url }, reply) => reply.end(void fetched.push(url)));
  const markup = "<img src=x onerror=window.flag=1>";
  const osc8 = (target: string, text: string) => `\x1b]8;;${target}\x1b\\${text}\x1b]8;;\x1b\\\r\n`;
  write(join(andon.home, "links"), `${osc8("javascript:window.flag=1", "inert link")}${mock.url}/wanted\r\n`);
  const script = "until [ -e ~/go ]; do sleep 0.1; done; cat ~/links; cat";
  const session = await andon.start({ title: markup, command: ["sh", "-c", `echo ready; ${script}`] });
  write(join(session.path, `${markup}.html`), `<script>window.flag=1</script>\n<img src="${mock.url}/image">\n`);

  await page.goto(await andon.link(`/sessions?session=${session.id}`));
  await expect(rail(page)).toContainText(markup);
  await expect(screen(page)).toContainText("ready");
  write(join(andon.home, "go"), "");
  const click = async (text: string) => {
    await screen(page)
      .getByText(text)
      .hover({ force: true, position: { x: 2, y: 5 } });
    await screen(page)
      .getByText(text)
      .first()
      .click({ force: true, position: { x: 20, y: 5 } });
  };
  await click("inert link");
  await expect(async () => {
    if (context.pages().length === 1) await click("/wanted");
    await expect.poll(() => fetched, { timeout: 3000 }).toContain("/wanted");
  }).toPass();

  await card(page, "Git status").getByRole("button", { name: markup }).click();
  await expect(changes(page)).toContainText("<script>window.flag=1</script>");
  await page.getByRole("tab", { name: "Logs" }).click();
  await page.getByRole("button", { name: "session.created" }).click();
  await expect(page.getByRole("region", { name: "The event in full" })).toContainText(markup);
  await page.getByRole("link", { name: "Table" }).click();
  await expect(page.getByRole("table")).toContainText(markup);

  expect(await page.evaluate(() => "flag" in window)).toBe(false);
  expect(fetched).not.toContain("/image");
  expect(context.pages().map((tab) => new URL(tab.url()).protocol)).not.toContain("javascript:");
});
