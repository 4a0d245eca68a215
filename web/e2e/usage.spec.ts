import { expect, test } from "./harness/test";

const tokens = `result ${JSON.stringify({ stopReason: "end_turn", usage: { inputTokens: 900, outputTokens: 100, totalTokens: 1000 } })}`;
const cost = `update ${JSON.stringify({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 2, currency: "USD" } })}`;

test("the total is marked once some tokens have no price, and keeps a removed session", async ({ machine, page }) => {
  const { id } = await machine.standin({ prompt: ["say Priced", cost, tokens].join("\n") });
  await page.goto(await machine.link("/sessions"));
  const total = page.getByRole("banner").getByText(/in all$/);
  await expect.poll(async () => (await machine.session(id)).finished).toBe(true);
  await expect(total).toHaveText("$2.00 in all");

  await machine.request("POST", `/sessions/${id}/messages`, { text: ["say Unpriced", tokens].join("\n") });
  await expect(total).toHaveText("≥ $2.00 in all");

  await machine.request("POST", `/sessions/${id}/stop`);
  await machine.request("DELETE", `/sessions/${id}`);
  await expect(total).toHaveAttribute("title", /^≥ \$2.00 .* with 1 removed/);
  await page.reload();
  await expect(total).toHaveText("≥ $2.00 in all");
});
