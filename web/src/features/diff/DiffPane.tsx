import "./diff.css";
import { FileDiff as FileDiffIcon, GitMerge } from "lucide-react";
import { useEffect, useState } from "react";
import { problemOf } from "../../api/problem";
import type { Comment, Diff, Session } from "../../api/types";
import { scrollToFile, useIntents } from "../../state/page/intents";
import { useComments } from "../../state/queries/useComments";
import { EmptyState, Failure, Loading } from "../../ui/states";
import { usePhone } from "../../ui/usePhone";
import { Changes } from "./Changes";
import { FileTree } from "./FileTree";
import { isDraft } from "./placed-comments";
import { useDiffPreferences } from "./preferences";
import { RangeBar } from "./RangeBar";
import { ReviewBar } from "./ReviewBar";
import type { Range } from "./range";
import { useDiff } from "./useDiff";
import { useRange } from "./useRange";
import { useReview } from "./useReview";

/** The Diff tab, where the user reviews a session's changes and comments on them. */
export default function DiffPane({ session }: { session: Session }) {
  const choice = useRange(session.id);
  // Cancel a request to reveal a file that never appeared, so that a later visit does not jump to it.
  useEffect(() => () => useIntents.setState({ reveal: undefined }), []);
  return (
    <div className="column">
      {choice.checkpoints.length > 0 && <RangeBar turns={session.turns ?? 0} {...choice} />}
      {choice.range === "unknown" && <Loading />}
      {choice.range === "unsaved" && (
        <EmptyState icon={FileDiffIcon} title="It has no checkpoint to show for this moment" />
      )}
      {typeof choice.range === "object" && <RangeDiff session={session} range={choice.range} />}
    </div>
  );
}

function RangeDiff({ session, range }: { session: Session; range: Range }) {
  const view = useDiff(session.id, range);
  const comments = useComments(session.id);
  const { diff, error } = view;
  const savedComments = view.allWork ? comments.data?.comments : undefined;
  return (
    <div className="column">
      {error && <Failure title="Could not read the diff" problem={problemOf(error)} />}
      {!error && comments.error && <Failure title="Could not read the comments" problem={problemOf(comments.error)} />}
      {!diff && !error && <Loading />}
      {diff && <ReviewView key={view.name} session={session} view={{ ...view, diff }} comments={savedComments} />}
    </div>
  );
}

interface Props {
  session: Session;
  view: ReturnType<typeof useDiff> & { diff: Diff };
  comments?: Comment[];
}

function ReviewView({ session, view, comments }: Props) {
  const review = useReview(session, view, comments);
  const onPhone = usePhone();
  const split = useDiffPreferences((preferences) => preferences.split) && !onPhone;
  const treeBeside = useDiffPreferences((preferences) => preferences.tree);
  // On a phone the tree covers the diff, until a file is picked.
  const [treeOnTop, setTreeOnTop] = useState(false);
  const [topPath, setTopPath] = useState<string>();

  if (review.files.length === 0 && !review.placedComments.some(({ comment }) => isDraft(comment))) {
    if (!view.allWork) return <EmptyState icon={FileDiffIcon} title="No changes in this range" />;
    if (session.landed) return <AllLanded session={session} />;
    return (
      <EmptyState icon={FileDiffIcon} title="No changes yet">
        <p>Everything that this session changes shows here, committed or not.</p>
      </EmptyState>
    );
  }
  const tree = onPhone ? treeOnTop : treeBeside;
  const toggleTree = () => (onPhone ? setTreeOnTop(!treeOnTop) : useDiffPreferences.setState({ tree: !treeBeside }));
  const pick = (path: string) => {
    setTreeOnTop(false);
    scrollToFile(session.id, path);
  };
  return (
    <>
      <ReviewBar review={review} split={split} tree={tree} onTree={toggleTree} />
      <div className="review">
        {tree && <FileTree key={String(onPhone)} review={review} topPath={topPath} onPick={pick} />}
        <Changes review={review} split={split} covered={onPhone && treeOnTop} onTopFileChange={setTopPath} />
      </div>
    </>
  );
}

function AllLanded({ session: { landing } }: { session: Session }) {
  const where = landing?.state === "landed" ? ` on ${landing.into} as ${landing.commit?.slice(0, 7)}` : "";
  return (
    <EmptyState icon={GitMerge} title={`Its work landed${where}`}>
      <p>Nothing is left to land. Anything that this session changes from now on shows here.</p>
    </EmptyState>
  );
}
