import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Race } from "../src/api/types";
import { write } from "./harness/andon";
import { rail } from "./harness/page";
import { audit, expect, test } from "./harness/test";

/** Stand-ins for agents: each writes its answer and exits. The smallest one is wrong. */
const answers = {
  wordy: "printf 'The answer is\\n42\\n' > answer.txt; echo why > notes.txt",
  wrong: "echo 41 > answer.txt",
  brief: "printf '42\\n\\n' > answer.txt",
};

test("a race of three, one failing its check, lands its winner", async ({ machine, page }) => {
  const agents = Object.entries(answers).map(
    ([name, script]) => `[agents.${name}]\ncommand = ["sh", "-c", ${JSON.stringify(script)}]\n`,
  );
  const check = "grep -x 42 answer.txt || { echo expected 42, got $(cat answer.txt); exit 1; }";
  write(machine.configFile, `${agents.join("")}[[repos]]\npath = "${machine.repo}"\ncheck = "${check}"\n`);
  await machine.serve();
  await page.goto(await machine.link("/sessions"));

  await page.getByRole("button", { name: "New session" }).click();
  await page.getByLabel("Race several").check();
  await page.getByRole("button", { name: "Add an entrant" }).click();
  for (const [index, name] of Object.keys(answers).entries()) {
    await page.getByLabel(`Entrant ${index + 1}`, { exact: true }).selectOption(name);
  }
  await page.getByLabel("Prompt").fill("Find the answer");
  await audit(page);
  await page.getByRole("button", { name: "Start the race" }).click();

  const entrant = (name: string) => page.getByRole("region", { name: new RegExp(`^Entrant \\d, ${name}`) });
  await expect(page.getByText("Done: pick one to land")).toBeVisible();
  await expect(entrant("brief")).toContainText(/#1.*Passed.*\+42/s);
  await expect(entrant("wordy")).toContainText(/#2.*Passed.*notes\.txt/s);
  await expect(entrant("wrong")).toContainText(/#3.*Failed.*expected 42, got 41.*\+41/s);
  await audit(page);

  await entrant("brief").getByRole("button", { name: "Land this one" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Land", exact: true }).click();
  await expect(page.getByText("brief won, and landed")).toBeVisible();
  await expect(entrant("brief")).toContainText("+42");
  await expect(page.getByRole("button", { name: "Land this one" })).toHaveCount(0);

  expect(machine.git(machine.repo, "ls-tree", "--name-only", "main")).toBe("README.md\nanswer.txt\n");
  expect(machine.git(machine.repo, "show", "main:answer.txt")).toBe("42\n\n");
  const loser = (await machine.sessions()).find(({ agent }) => agent === "wrong");
  expect(readFileSync(join(loser?.worktree?.path ?? "", "answer.txt"), "utf8")).toBe("41\n");

  await page.getByRole("button", { name: "All races" }).click();
  await expect(page.getByRole("link", { name: /Find the answer/ })).toContainText("brief won");
  await audit(page);
});

test("entrants with one agent have their own names, and landing one from its diff picks it", async ({
  machine,
  page,
}) => {
  write(machine.configFile, `[agents.twin]\ncommand = ["sh", "-c", "echo work > $ANDON_SESSION"]\n`);
  await machine.serve();
  const entrants = [{ agent: "twin" }, { agent: "twin" }];
  const race = await machine.json<Race>("POST", "/races", { prompt: "Write it", entrants });
  const standings = `/sessions?view=races&race=${race.id}`;
  await page.goto(await machine.link(standings));
  await expect(page.getByText("Done: pick one to land")).toBeVisible();
  await expect(page.getByRole("heading", { level: 3 })).toHaveText(["twin A", "twin B"]);

  await page.getByRole("link", { name: "twin B" }).click();
  await expect(rail(page).getByRole("link").filter({ hasText: "twin A" })).toHaveCount(1);
  await page.getByRole("tab", { name: "Diff" }).click();
  await page.getByRole("button", { name: "Land this diff" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Land", exact: true }).click();
  await expect(page.getByRole("dialog")).toBeHidden();

  await page.goto(await machine.link(standings));
  await expect(page.getByText("twin B won, and landed")).toBeVisible();
  await expect(page.getByRole("button", { name: "Land this one" })).toHaveCount(0);
});
