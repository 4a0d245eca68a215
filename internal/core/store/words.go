package store

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxWordBytes = 64 // A longer word is cut to this length.
	maxTerms     = 32

	snippetLead  = 60 // bytes before the match
	snippetBytes = 240
)

// word is a run of letters and digits, in lower case and without accents. Both databases index the same words, and
// a word can't contain query syntax.
type word struct {
	text       string
	start, end int
}

// unspacedScripts lists the scripts that put no space between words. In them, each letter counts as a word, and so does
// each pair of adjacent letters.
var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}

// wordsOf yields the words of a text.
func wordsOf(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		emit := func(start, end int) bool {
			folded := fold(text[start:end])
			return folded == "" || yield(word{folded, start, end})
		}
		start, pairStart := 0, 0
		for at, char := range text {
			alone := char > unicode.MaxLatin1 && unicode.In(char, unspacedScripts...)
			if !alone && (unicode.IsLetter(char) || unicode.IsNumber(char) || unicode.IsMark(char)) {
				continue
			}
			_, size := utf8.DecodeRuneInString(text[at:])
			paired := alone && start == at && pairStart < at
			more := emit(start, at)
			if more && paired {
				more = emit(pairStart, at+size)
			}
			if more && alone {
				more = emit(at, at+size)
			}
			if !more {
				return
			}
			start, pairStart = at+size, at+size
			if alone {
				pairStart = at
			}
		}
		emit(start, len(text))
	}
}

// fold makes a word lower case, removes its accents and cuts it to maxWordBytes.
func fold(text string) string {
	folded := strings.Map(func(char rune) rune {
		if char > unicode.MaxASCII && (unicode.Is(unicode.Mn, char) || !unicode.In(char, unicode.L, unicode.N, unicode.M)) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(char))
	}, norm.NFD.String(text))
	return strings.ToValidUTF8(folded[:min(len(folded), maxWordBytes)], "")
}

// searchTerm is one word of a search query. If prefix is set, it matches any word that starts with text.
type searchTerm struct {
	text   string
	prefix bool
}

func searchTermsOf(query string) (terms []searchTerm) {
	for w := range wordsOf(query) {
		terms = append(terms, searchTerm{w.text, strings.HasPrefix(query[w.end:], "*")})
		if len(terms) == maxTerms {
			break
		}
	}
	return terms
}

func (t searchTerm) matches(w word) bool {
	return w.text == t.text || t.prefix && strings.HasPrefix(w.text, t.text)
}

// snippet returns one line of text around the first word that matches the longest term.
func snippet(text string, terms []searchTerm) string {
	longest := terms[0]
	for _, t := range terms {
		if len(t.text) > len(longest.text) {
			longest = t
		}
	}
	start := 0
	for w := range wordsOf(text) {
		if longest.matches(w) {
			start = max(w.start-snippetLead, 0)
			break
		}
	}
	end := min(start+snippetBytes, len(text))
	line := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text[start:end], ""), func(char rune) bool {
		return unicode.IsSpace(char) || unicode.IsControl(char)
	}), " ")
	if start > 0 {
		line = "…" + line
	}
	if end < len(text) {
		line += "…"
	}
	return line
}
