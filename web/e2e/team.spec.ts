import { join } from "node:path";
import { write } from "./harness/andon";
import { changes, chat, focusTerminal, rail, screen, watchSent } from "./harness/page";
import { proxyTo } from "./harness/servers";
import { audit, expect, test } from "./harness/test";

test("a teammate pastes a viewer's token, and gets a page that changes nothing", async ({ andon, page }) => {
  const puppet = await andon.puppet();
  write(join(puppet.path, "notes.txt"), "first\n");
  const tokenFor = async (role: string) => (await andon.json<{ token: string }>("POST", "/tokens", { role })).token;
  const paste = async (token: string) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };
  await page.goto(`${andon.core.url}/sessions?session=${puppet.id}`);
  await paste(await tokenFor("worker"));
  await expect(page.getByRole("alert")).toContainText("That token did not work");
  await audit(page);

  const viewer = await tokenFor("viewer");
  await paste(viewer);
  await expect(screen(page)).toContainText("ready");
  const changing = watchSent(page);
  await expect(page.getByText("Read-only: you are a viewer")).toBeVisible();
  await focusTerminal(page);
  await page.keyboard.type("typed");
  await page.getByRole("tab", { name: "Diff" }).click();
  await expect(changes(page)).toContainText("+first");
  await page.getByRole("slider", { name: "Moment" }).press("Home");
  await expect(page.getByLabel("Speed")).toBeVisible();
  await expect(page.getByRole("button", { name: /^(New|Land|Interrupt|Comment on|Fork|Rewind)/ })).toHaveCount(0);
  expect(changing).toEqual([]);

  await page.getByRole("button", { name: "Settings" }).click();
  await page.getByRole("menuitem", { name: "Sign out" }).click();
  await paste(viewer);
  await expect(rail(page)).toContainText("puppet");
});

test("a queued session opens by its own address, and says what it waits for", async ({ andon, page }) => {
  const { id } = await andon.json<{ id: string }>("POST", "/sessions", { labels: { gpu: "large" } });
  await andon.json("POST", "/sessions", { labels: { gpu: "small" } });
  await page.goto(await andon.link(`/sessions/${id}`));
  await expect(page.getByText("It waits in the queue:").locator("..")).toContainText("gpu=large");
  await expect(rail(page)).toContainText("gpu=large");
});

test("what failed to load with a 503 is loaded again automatically", async ({ machine, page, serve }) => {
  const { id } = await machine.standin({ prompt: "say Hello" });
  let refused = /./;
  const problem = JSON.stringify({ status: 503, code: "standby", detail: "this core stands by" });
  const proxy = await serve(
    proxyTo(() => machine.core.url, {
      before: ({ url = "", method }, reply) =>
        method === "GET" &&
        url.startsWith("/api/") &&
        refused.test(url) &&
        reply.writeHead(503, { "Content-Type": "application/problem+json" }).end(problem),
    }),
  );
  await page.goto(await machine.link(`/sessions?session=${id}`, proxy.url));
  await expect(page.getByRole("alert")).toContainText("this core stands by");

  refused = new RegExp(id);
  await expect(page.getByText("Could not read the conversation")).toBeVisible();
  await expect(page.getByText("Could not read the timeline")).toBeVisible();

  refused = /^$/;
  await expect(chat(page)).toContainText("Hello");
  await expect(page.getByRole("slider", { name: "Moment" })).toBeVisible();
  await expect(page.getByRole("alert")).toHaveCount(0);
});
