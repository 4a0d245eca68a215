import { join } from "node:path";
import { type Andon, write } from "../e2e/harness/andon";
import { serveBeads } from "../e2e/harness/beads";
import { type Model, type Reply, run, say } from "../e2e/harness/model";
import { expect } from "../e2e/harness/test";
import type { Session } from "../src/api/types";
import { beads, files, retry } from "./shop";

const create = (path: string, content: string) => ({ name: "write", input: { path, content } });
const edit = (path: string, oldText: string, newText: string) => ({
  name: "edit",
  input: { path, edits: [{ oldText, newText }] },
});
const lines = (count: number) => "// ...\n".repeat(count);

/** Creates sessions in many states in one repo. The agent is the real Pi on the scripted model, and bd is a fake. */
export async function createSampleSessions(machine: Andon, model: Model, config = "") {
  for (const [path, content] of Object.entries(files)) write(join(machine.repo, path), content);
  machine.commit(machine.repo);
  await serveBeads(machine, beads, { check: "! grep -r panic internal", config });

  const until = (id: string, state: (session: Session) => unknown) =>
    expect.poll(async () => Boolean(state(await machine.session(id))), { timeout: 180_000 }).toBe(true);
  const pi = async (task: { title?: string; bead?: string }, replies: Reply[], state: Parameters<typeof until>[1]) => {
    await model.script(...replies);
    const { id } = await machine.json<Session>("POST", "/sessions", { agent: "pi", prompt: task.title, ...task });
    await until(id, state);
    return id;
  };

  const landed = await machine.start({ title: "Cache product images" });
  write(join(landed.path, "internal/images/cache.go"), lines(58));
  await machine.request("POST", `/sessions/${landed.id}/land`, {});
  await until(landed.id, ({ landed }) => landed);
  await machine.request("POST", `/sessions/${landed.id}/stop`);

  const shell = await machine.start();
  const keys = "git log --oneline --decorate --stat; git status --short --branch\r";
  await machine.request("POST", `/sessions/${shell.id}/input`, { keys });

  const finished = await pi(
    { title: "Document the export format" },
    [{ tools: [create("docs/export.md", lines(120))] }, say("The format is in `docs/export.md`.")],
    ({ finished }) => finished,
  );
  // On two cores a third agent would run at a low priority, and on a busy machine take minutes to start.
  await machine.request("POST", `/sessions/${finished}/stop`);
  const paging = [create("internal/orders/page.go", lines(31)), edit("config.go", "= 50", "= 100")];
  await pi(
    { title: "Paginate the orders API" },
    [{ tools: paging }, { text: ["Next, the cursor"], hold: true }],
    ({ changes }) => changes.files === 2,
  );

  const question = 'echo "$("$0" ask "Keep the old names as views?" --option Yes --option No)"; read _';
  const asking = await machine.start({ title: "Rename the billing tables", command: ["sh", "-c", question, "andon"] });
  await until(asking.id, ({ waiting }) => waiting.length);

  const send = "internal/webhook/send.go";
  const approving = await pi(
    { bead: "shop-4f2" },
    [
      {
        text: ["Every webhook goes through `Send`, so the retries belong there."],
        tools: [edit(send, "return c.post(ctx, hook)", "return retry(ctx, func() error { return c.post(ctx, hook) })")],
      },
      { tools: [create("internal/webhook/retry.go", retry), edit("config.go", "= 50", "= 50\n\tTries    = 5")] },
      { text: ["Retries now back off, and give up after **five** tries."], ...run("go test ./internal/webhook/...") },
    ],
    ({ waiting, conflicts }) => waiting.length && conflicts.length,
  );
  const comment = {
    path: "internal/webhook/retry.go",
    line: 8,
    text: "Use Tries from config.go, so that there is one limit.",
  };
  await machine.request("POST", `/sessions/${approving}/comments`, comment);
  return { approving, asking: asking.id, finished, shell: shell.id, landed: landed.id };
}
