import "./diff.css";
import { FileDiff as FileDiffIcon, GitMerge } from "lucide-react";
import { useEffect, useState } from "react";
import { problemOf } from "../../api/problem";
import type { Comment, Diff, Session } from "../../api/types";
import { scrollToFile, useIntents } from "../../state/page/intents";
import { useComments } from "../../state/queries/useComments";
import { Blank, Failure, Loading } from "../../ui/states";
import { usePhone } from "../../ui/usePhone";
import { Changes } from "./Changes";
import { FileTree } from "./FileTree";
import { isDraft } from "./placed-comments";
import { useKept } from "./preferences";
import { RangeBar } from "./RangeBar";
import { ReviewBar } from "./ReviewBar";
import type { Range } from "./range";
import { useDiff } from "./useDiff";
import { useRange } from "./useRange";
import { useReview } from "./useReview";

export default function DiffPane({ session }: { session: Session }) {
  const choice = useRange(session.id);
  // A file that never turned up is not jumped to on a later visit.
  useEffect(() => () => useIntents.setState({ reveal: undefined }), []);
  return (
    <div className="column">
      {choice.checkpoints.length > 0 && <RangeBar turns={session.turns ?? 0} {...choice} />}
      {choice.range === "unknown" && <Loading />}
      {choice.range === "unsaved" && <Blank icon={FileDiffIcon} title="It has no checkpoint to show for this moment" />}
      {typeof choice.range === "object" && <RangeDiff session={session} range={choice.range} />}
    </div>
  );
}

function RangeDiff({ session, range }: { session: Session; range: Range }) {
  const view = useDiff(session.id, range);
  const comments = useComments(session.id);
  const { diff, error } = view;
  const kept = view.allWork ? comments.data?.comments : undefined;
  return (
    <div className="column">
      {error && <Failure title="Could not read the diff" problem={problemOf(error)} />}
      {!error && comments.error && <Failure title="Could not read the comments" problem={problemOf(comments.error)} />}
      {!diff && !error && <Loading />}
      {diff && <Reviewing key={view.name} session={session} view={{ ...view, diff }} comments={kept} />}
    </div>
  );
}

interface Props {
  session: Session;
  view: ReturnType<typeof useDiff> & { diff: Diff };
  comments?: Comment[];
}

function Reviewing({ session, view, comments }: Props) {
  const review = useReview(session, view, comments);
  const onPhone = usePhone();
  const split = useKept((kept) => kept.split) && !onPhone;
  const beside = useKept((kept) => kept.tree);
  // On a phone the tree covers the diff, until a file is picked.
  const [over, setOver] = useState(false);
  const [reading, setReading] = useState<string>();

  if (review.files.length === 0 && !review.notes.some(({ comment }) => isDraft(comment))) {
    if (!view.allWork) return <Blank icon={FileDiffIcon} title="No changes in this stretch" />;
    if (session.landed) return <NothingLeft session={session} />;
    return (
      <Blank icon={FileDiffIcon} title="No changes yet">
        <p>Everything that this session changes shows here, committed or not.</p>
      </Blank>
    );
  }
  const tree = onPhone ? over : beside;
  const toggleTree = () => (onPhone ? setOver(!over) : useKept.setState({ tree: !beside }));
  const pick = (path: string) => {
    setOver(false);
    scrollToFile(session.id, path);
  };
  return (
    <>
      <ReviewBar review={review} split={split} tree={tree} onTree={toggleTree} />
      <div className="review">
        {tree && <FileTree key={String(onPhone)} review={review} reading={reading} onPick={pick} />}
        <Changes review={review} split={split} covered={onPhone && over} onRead={setReading} />
      </div>
    </>
  );
}

function NothingLeft({ session: { landing } }: { session: Session }) {
  const where = landing?.state === "landed" ? ` on ${landing.into} as ${landing.commit?.slice(0, 7)}` : "";
  return (
    <Blank icon={GitMerge} title={`Its work landed${where}`}>
      <p>Nothing is left to land. Anything that this session changes from now on shows here.</p>
    </Blank>
  );
}
