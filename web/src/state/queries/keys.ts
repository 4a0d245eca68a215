/** What is fetched about one session. Its query key starts with the topic and the session's id. */
export type Topic = "log" | "recent" | "models" | "status" | "diff" | "comments" | "timeline";

export const sessionKey = (topic: Topic, sessionId: string, ...rest: string[]) => [topic, sessionId, ...rest];

export const rulesKey = ["rules"];
export const beadsKey = ["beads"];
export const dispatchKey = ["dispatch"];
export const racesKey = ["races"];

export const workersKey = ["workers"];
export const removedUsageKey = ["removed-usage"];
