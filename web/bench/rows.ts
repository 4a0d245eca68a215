import { test } from "@playwright/test";

/** A row of the results table. A row with no target only explains another row. */
export interface Row {
  name: string;
  andon: string;
  peer?: string;
  ratio?: string;
  target?: string;
  met?: boolean;
}

export function report(...rows: Row[]) {
  return test.info().attach("rows", { body: JSON.stringify(rows) });
}

/** Returns a row that compares Andon's figure with the peer's. `most` is the highest ratio that meets the target. */
export function compare(name: string, unit: string, [andon, peer]: number[], most?: number): Row {
  const written = (figure: number) => `${Number(figure.toFixed(2))}${unit}`;
  const ratio = andon / peer;
  const row = { name, andon: written(andon), peer: written(peer), ratio: `${ratio.toFixed(2)}×` };
  return most ? { ...row, target: `at most ${most}×`, met: ratio <= most } : row;
}

export function percentile(samples: number[], rank: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * rank) / 100) - 1];
}

/** Samples two sides, alternating which goes first. An extra tenth of the samples is taken first as a warm-up. */
export async function interleave<Sample>(count: number, sides: (() => Promise<Sample>)[]): Promise<Sample[][]> {
  const samples: Sample[][] = [[], []];
  for (let round = -Math.ceil(count / 10); round < count; round++) {
    for (const side of round % 2 ? [1, 0] : [0, 1]) {
      const sample = await sides[side]();
      if (round >= 0) samples[side].push(sample);
    }
  }
  return samples;
}

/** Scales a number of samples by BENCH_SCALE. Set it to 0.1 for a quick trial. */
export const scaled = (count: number) => Math.ceil(count * Number(process.env.BENCH_SCALE ?? 1));
