import { enterLine, focusTerminal, screen } from "./harness/page";
import { expect, test } from "./harness/test";

test("keys are sent over a WebSocket, and a key whose reply is lost is typed once", async ({ andon, page }) => {
  const puppet = await andon.puppet();
  let answers = 0;
  let losing = false;
  await page.routeWebSocket(/\/keyboard$/, (socket) => {
    socket.connectToServer().onMessage((answer) => {
      answers++;
      if (!losing) return socket.send(answer);
      losing = false;
      void socket.close();
    });
  });
  await page.goto(await andon.link(`/sessions/${puppet.id}/term`));
  await expect(screen(page)).toContainText("ready");
  await focusTerminal(page);

  // Until the socket is open, keys are sent as HTTP requests.
  let typed = "";
  await expect(async () => {
    await page.keyboard.type(".");
    typed += ".";
    expect(answers).toBeGreaterThan(0);
  }).toPass();

  losing = true;
  await enterLine(page, "once");
  await expect.poll(puppet.received).toBe(`${typed}once\r`);
  expect(losing).toBe(false);
  await expect(page.getByRole("alert")).toBeHidden();
});
