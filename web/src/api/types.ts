import type { components } from "./schema.gen";

type Schemas = components["schemas"];

export type AgentInfo = Schemas["AgentInfo"];
export type Bead = Schemas["Bead"];
export type Changes = Schemas["Changes"];
export type Comment = Schemas["Comment"];
export type Delta = Schemas["Delta"];
export type Diff = Schemas["Diff"];
export type Dispatch = Schemas["Dispatch"];
export type DispatchPlan = Schemas["DispatchPlan"];
export type RaceEntry = Schemas["Entry"];
export type Escalation = Schemas["Escalation"];
export type EscalationResponse = Schemas["Response"];
export type EventPage = Schemas["EventPage"];
export type FileDiff = Schemas["FileDiff"];
export type FileStatus = Schemas["FileStatus"];
export type SearchHit = Schemas["Hit"];
export type Input = Schemas["Input"];
export type LogEvent = Schemas["Event"];
export type NewFork = Schemas["NewFork"];
export type NewLanding = Schemas["NewLanding"];
export type NewMessage = Schemas["NewMessage"];
export type NewRace = Schemas["NewRace"];
export type NewSession = Schemas["NewSession"];
export type PlaybackFrame = Schemas["PlaybackFrame"];
export type Problem = Schemas["Problem"];
export type Race = Schemas["Race"];
export type Removal = Schemas["Removal"];
export type Rule = Schemas["Rule"];
export type Screen = Schemas["Screen"];
export type Session = Schemas["Session"];
export type Settings = Schemas["Settings"];
export type Size = Schemas["Size"];
export type Usage = Schemas["Usage"];
export type UsageTotal = Schemas["UsageTotal"];
export type Worker = Schemas["Worker"];
export type WorkStatus = Schemas["WorkStatus"];

export type EventType = LogEvent["type"];
export type PayloadOf<Type extends EventType> = Extract<LogEvent, { type: Type }>["payload"];

/** A terminal frame, under the name that it has in the event stream. */
export type Frame =
  | { name: "terminal.snapshot"; data: Screen }
  | { name: "terminal.output"; data: Schemas["Output"] }
  | { name: "terminal.size"; data: Size }
  | { name: "terminal.status" | "terminal.exit" | "terminal.disconnect" };
