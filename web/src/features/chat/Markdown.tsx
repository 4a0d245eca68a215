import { Square, SquareCheck } from "lucide-react";
import { memo, useDeferredValue } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "../../ui/Boundary";
import { highlight } from "../../ui/highlight";

/**
 * Longer text is shown as plain text. The limit is lower for unfinished text, which is parsed again each time that more
 * of it arrives.
 */
const maxLength = { unfinished: 16_000, finished: 100_000 };

const plugins = [remarkGfm];

// Only absolute links are allowed, because a relative link would point into the core's API.
const safeUrl = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined);

function ExternalLink({ href, children }: { href?: string; children: React.ReactNode }) {
  if (!href) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const components: Components = {
  a: ({ href, children }) => <ExternalLink href={href}>{children}</ExternalLink>,
  // Images become links. Loading an image would let a reply send what the agent has read to any host.
  img: ({ src, alt }) => <ExternalLink href={src}>[image{alt && `: ${alt}`}]</ExternalLink>,
  input: ({ checked }) =>
    checked ? (
      <SquareCheck size={14} role="img" aria-label="Done" />
    ) : (
      <Square size={14} role="img" aria-label="To do" />
    ),
  code({ className, children }) {
    const language = className?.match(/^language-(\S+)/)?.[1];
    if (!language || typeof children !== "string") return <code>{children}</code>;
    return <code>{children.split(/(?<=\n)/).map((line, index) => highlightLine(line, index, language))}</code>;
  },
};

function highlightLine(line: string, index: number, language: string) {
  return <span key={index}>{highlight(line, language)}</span>;
}

const Parsed = memo(({ text }: { text: string }) => (
  <ReactMarkdown remarkPlugins={plugins} components={components} urlTransform={safeUrl}>
    {text}
  </ReactMarkdown>
));

/** Renders an agent's reply as Markdown. HTML in it is shown as text. */
export function Markdown({ text, unfinished }: { text: string; unfinished: boolean }) {
  const shown = useDeferredValue(text);
  const plain = <p className="chat-plain">{shown}</p>;
  const tooLong = shown.length > (unfinished ? maxLength.unfinished : maxLength.finished);
  return (
    <article className="markdown" aria-label="Reply" aria-busy={unfinished}>
      {tooLong ? (
        plain
      ) : (
        <Boundary fallback={plain}>
          <Parsed text={shown} />
        </Boundary>
      )}
    </article>
  );
}
