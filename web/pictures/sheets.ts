import type { Page } from "@playwright/test";

/** Arranges screenshots in grids, and writes each grid to a file in test-results. */
export class Sheets {
  private shots: string[] = [];
  private made = 0;

  constructor(
    private readonly canvasPage: Page,
    private readonly name: string,
    private readonly grid: { columns: number; rows: number; width: number },
  ) {}

  async add(png: Buffer) {
    this.shots.push(`<img width="${this.grid.width}" src="data:image/png;base64,${png.toString("base64")}">`);
    if (this.shots.length === this.grid.columns * this.grid.rows) await this.finish();
  }

  async finish() {
    if (this.shots.length === 0) return;
    const style = `display: inline-grid; gap: 8px; background: gray; grid: auto / repeat(${this.grid.columns}, auto)`;
    await this.canvasPage.setContent(`<main style="${style}">${this.shots.splice(0).join("")}</main>`);
    await this.canvasPage.getByRole("main").screenshot({ path: `test-results/tour-${this.name}-${++this.made}.png` });
  }
}
