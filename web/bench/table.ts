import { cpus, loadavg } from "node:os";
import type { FullResult, Reporter, TestCase, TestError, TestResult } from "@playwright/test/reporter";
import type { Row } from "./rows";

/** Prints the benchmarks' rows as one table, and fails the run if a target was missed. */
export default class Table implements Reporter {
  private readonly rows: Row[] = [];

  printsToStdio = () => true;

  onBegin() {
    console.log(`${process.platform}, ${cpus().length} cores, ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
  }

  onTestBegin({ title }: TestCase) {
    console.error(`measuring ${title}`);
  }

  onTestEnd(_: TestCase, { attachments, errors }: TestResult) {
    for (const { name, body } of attachments) if (name === "rows") this.rows.push(...JSON.parse(String(body)));
    errors.forEach(this.onError);
  }

  onError({ stack, message }: TestError) {
    console.error(stack ?? message);
  }

  async onEnd({ status }: FullResult) {
    const lines = [
      ["MEASURE", "ANDON", "PEER", "RATIO", "TARGET", "RESULT"],
      ...this.rows.map(({ name, andon, peer = "", ratio = "", target = "", met }) => {
        return [name, andon, peer, ratio, target, target && (met ? "met" : "MISSED")];
      }),
    ];
    const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)) + 3);
    const padded = lines.map((line) => line.map((cell, column) => cell.padEnd(widths[column])).join(""));
    console.log(`\n${padded.map((line) => line.trimEnd()).join("\n")}`);

    const missed = this.rows.filter(({ met }) => met === false).length;
    if (missed > 0) console.error(`targets missed: ${missed}`);
    return { status: missed > 0 ? ("failed" as const) : status };
  }
}
