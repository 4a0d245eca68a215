/** Yields each page of a paginated list, beginning at the cursor `start`. It fetches a page only when asked for it. */
export async function* readPages<Page extends { cursor: string; more: boolean }>(
  readPage: (cursor: string | undefined) => Promise<Page>,
  start?: string,
): AsyncGenerator<Page> {
  let page = await readPage(start);
  yield page;
  while (page.more) {
    page = await readPage(page.cursor);
    yield page;
  }
}
