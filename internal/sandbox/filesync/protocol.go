package filesync

// This file is the protocol between Plan.Sync and Serve.
//
// The worker's side sends one request at a time, encoded with gob. Field names and the numbers of areas and verbs
// are therefore part of the protocol. An answer is a flag that says whether the request was accepted, then the
// verb's result if it was, and then an optional error.
//
// Answers come from the sandbox and are not trusted, so they use the bounded encoding in wire.go instead of gob:
//
//	number   an unsigned varint
//	flag     the number 0 or 1
//	text     a length, and that many bytes
//	error    a flag and, if it is 1, a text
//	table    a count and, for each entry, its name, mode, size and sum
//	delta    one byte for each bucket that says whether it differs, and a table of those buckets' entries
//	content  a flag that says whether the file could be opened and, if so, its chunks as texts,
//	         an empty text, and a flag that says whether it was read to its end

// protocolVersion must be raised with each change to requests or answers, because an image can have its own andon.
const protocolVersion = 1

// The limits on one answer from the sandbox.
const (
	maxEntries   = 1 << 20
	maxTableSize = 128 << 20
	maxText      = 4096
	chunkSize    = 64 << 10
)

// area is one of the sandbox's folders.
type area int

const (
	areaWork area = iota
	areaHome
	areaGit
)

// verb is what a request asks for. In the results below, "filled" is a flag that says whether the first
// copy into the area is complete.
type verb int

const (
	// verbScan lists the files in Scope, and those in Names. Result: a delta from Known, and filled.
	verbScan verb = iota
	// verbLookUp lists the files in Names. Result: a table, and filled.
	verbLookUp
	// verbChooseIgnored chooses the ignored files to keep. Result: a table of those, and a table of the rest.
	verbChooseIgnored
	// verbGet reads files. Result: a content for each of the Changes that has one.
	verbGet
	// verbPut applies Changes, whose contents the worker sends once the request is accepted.
	// Result: a table of the versions that were made.
	verbPut
	// verbSetFilled records that the first copy into the area is complete. It has no result.
	verbSetFilled
	// verbHistory reads the clone. Result: a table of its refs, its index as a delta from Known, and filled.
	verbHistory
	// verbObjects lists the files of the objects that were created in the clone. Result: a table.
	verbObjects
	// verbMove applies Changes to the clone's refs and Staged to its index. Result: a flag for success.
	verbMove
)

// request is a message from the worker's side, which the sandbox trusts.
type request struct {
	Protocol int
	Verb     verb
	Area     area
	Cloned   bool // the work has a git folder that the sync created
	Scope    scope
	Names    []string
	Known    digests // the digests of the table that the worker already has
	Changes  []change
	Staged   []change
	IDSize   int // the length of the clone's object ids, in bytes
}

// scope says which of a folder's files are synced.
type scope struct {
	Ignoring bool   // .gitignore files apply
	Exclude  string // more rules in the same format
	NoCaches bool   // folders with a CACHEDIR.TAG are left out
}

// change replaces one version of a file with another.
type change struct {
	Name      string
	Was, Now  entry
	Contested bool // both sides changed the file, so Was is kept under another name
	Ignored   bool // the file is ignored, and a kept version must stay ignored, because it may be a secret
}
