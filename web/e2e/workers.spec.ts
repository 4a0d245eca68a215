import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { binaries } from "./harness/andon";
import { card } from "./harness/page";
import { audit, expect, test } from "./harness/test";

test("the workers page shows load and why a session waits, and drains a worker", async ({ andon, page }) => {
  const { token } = await andon.json<{ token: string }>("POST", "/tokens", { role: "worker" });
  const flags = ["--name", "gpu-1", "--label", "gpu=yes", "--capacity", "1", "--data", join(andon.home, "w")];
  const worker = spawn(binaries.andon, ["worker", "--core", andon.core.url, ...flags], {
    env: { ...andon.env, ANDON_TOKEN: token },
    stdio: "ignore",
  });
  const labels = { gpu: "yes" };
  const stop = (id: string) => andon.request("POST", `/sessions/${id}/stop`);
  try {
    const first = await andon.start({ title: "Train", labels });
    await andon.json("POST", "/sessions", { title: "Tune", labels });
    await page.goto(await andon.link("/sessions?view=workers"));
    const row = page.getByRole("listitem", { name: "gpu-1" });
    await expect(row).toContainText("1 of 1 session");
    await expect(card(page, "Queue").getByRole("link", { name: "Tune" })).toContainText("is full");

    await row.getByRole("button", { name: "Drain" }).click();
    await expect(card(page, "Queue")).toContainText("is draining");
    await audit(page);
    await stop(first.id);
    await expect(row).toContainText("Drained");

    await row.getByRole("button", { name: "Undrain" }).click();
    await expect(card(page, "Queue")).toContainText("No session waits");
  } finally {
    for (const { id, status } of await andon.sessions()) if (status !== "ended") await stop(id);
    if (worker.kill()) await once(worker, "exit");
  }
});
