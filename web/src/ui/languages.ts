import type { Syntax } from "refractor/core";

export interface Language {
  /**
   * The language's names in Markdown, its file extensions and its file names that have no extension, separated by
   * spaces.
   */
  names: string;
  load(): Promise<{ default: Syntax }>;
}

const languages: Language[] = [
  { names: "bash sh shell zsh", load: () => import("refractor/bash") },
  { names: "c h", load: () => import("refractor/c") },
  { names: "cpp cc cxx hpp", load: () => import("refractor/cpp") },
  { names: "csharp cs", load: () => import("refractor/csharp") },
  { names: "css", load: () => import("refractor/css") },
  { names: "docker dockerfile", load: () => import("refractor/docker") },
  { names: "elixir ex exs", load: () => import("refractor/elixir") },
  { names: "go", load: () => import("refractor/go") },
  { names: "hcl tf", load: () => import("refractor/hcl") },
  { names: "html xml svg vue svelte", load: () => import("refractor/markup") },
  { names: "java", load: () => import("refractor/java") },
  { names: "javascript js jsx mjs cjs", load: () => import("refractor/jsx") },
  { names: "json jsonc jsonl", load: () => import("refractor/json") },
  { names: "kotlin kt kts", load: () => import("refractor/kotlin") },
  { names: "lua", load: () => import("refractor/lua") },
  { names: "makefile mk", load: () => import("refractor/makefile") },
  { names: "markdown md", load: () => import("refractor/markdown") },
  { names: "php", load: () => import("refractor/php") },
  { names: "protobuf proto", load: () => import("refractor/protobuf") },
  { names: "python py pyi", load: () => import("refractor/python") },
  { names: "ruby rb gemfile rakefile", load: () => import("refractor/ruby") },
  { names: "rust rs", load: () => import("refractor/rust") },
  { names: "sql", load: () => import("refractor/sql") },
  { names: "swift", load: () => import("refractor/swift") },
  { names: "toml", load: () => import("refractor/toml") },
  { names: "tsx", load: () => import("refractor/tsx") },
  { names: "typescript ts mts cts", load: () => import("refractor/typescript") },
  { names: "yaml yml", load: () => import("refractor/yaml") },
];

const byName = new Map(languages.flatMap((language) => language.names.split(" ").map((name) => [name, language])));

/** Returns the language for a file's path or a language's name. */
export function languageOf(path: string): Language | undefined {
  return byName.get(path.split(/[./]/).at(-1)?.toLowerCase() ?? "");
}
