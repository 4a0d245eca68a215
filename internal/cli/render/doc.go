// Package render turns sessions, events and the other API types into text and tables for the CLI. It prints
// nothing and makes no requests. Start at Table and EventSummary; each other file has the wording for one topic.
package render
