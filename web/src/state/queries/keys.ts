/** The kinds of data that are fetched for one session. Their query keys start with the topic and the session's id. */
export type Topic = "log" | "recent" | "models" | "status" | "diff" | "comments" | "timeline";

/** Returns the query key for one topic of a session. */
export const sessionKey = (topic: Topic, sessionId: string, ...rest: string[]) => [topic, sessionId, ...rest];

export const rulesKey = ["rules"];
export const beadsKey = ["beads"];
export const dispatchKey = ["dispatch"];
export const racesKey = ["races"];
export const workersKey = ["workers"];
export const removedUsageKey = ["removed-usage"];
