import type { Root, RootContent } from "hast";
import { memo, type ReactNode, useEffect } from "react";
import { create } from "zustand";
import { type Language, languageOf } from "./languages";

const maxHighlightedLength = 300;

const useGrammars = create<Record<string, (text: string) => Root>>(() => ({}));
const requested = new Set<Language>();

async function load(language: Language) {
  if (requested.has(language)) return;
  requested.add(language);
  const [{ refractor }, { default: syntax }] = await Promise.all([import("refractor/core"), language.load()]);
  refractor.register(syntax);
  useGrammars.setState({ [language.names]: (text) => refractor.highlight(text, syntax.displayName) });
}

const Highlighted = memo(({ text, language }: { text: string; language: Language }) => {
  const parse = useGrammars((grammars) => grammars[language.names]);
  // If a grammar fails to load, the text stays plain, and a later line tries again.
  useEffect(() => void load(language).catch(() => requested.delete(language)), [language]);
  return parse ? parse(text).children.map(render) : text;
});

/**
 * Highlights one line. `path` is a file's path or a language's name. Each line is parsed alone, so only the lines in
 * view cost anything.
 */
export function highlight(text: string, path: string): ReactNode {
  const language = languageOf(path);
  return language && text.length <= maxHighlightedLength ? <Highlighted text={text} language={language} /> : text;
}

function render(node: RootContent, index: number): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const [, kind] = node.properties.className as string[];
  return (
    <span key={index} data-token={kind}>
      {node.children.map(render)}
    </span>
  );
}
