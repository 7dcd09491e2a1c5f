package stackexchange

import (
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
	"time"

	"synat/internal/sheet"
	"synat/internal/thread"
)

// A column is one that we read of the Posts or Users table.
type column int

const (
	colID column = iota
	colType
	colParent
	colAccepted
	colCreated
	colDeleted
	colScore
	colTitle
	colBody
	colTags
	colAnswers
	colOwner
	colAuthor
	colLicence
	colName
	columns
)

var columnNames = [columns]string{
	"Id", "PostTypeId", "ParentId", "AcceptedAnswerId", "CreationDate", "DeletionDate", "Score",
	"Title", "Body", "Tags", "AnswerCount", "OwnerUserId", "OwnerDisplayName", "ContentLicense", "DisplayName",
}

// A row is a table's row as a dump or the Data Explorer writes it. Its values
// are decoded only on demand, as most rows of a dump are never wanted.
type row struct {
	values [columns][]byte
	// escaped is set where the values are XML.
	escaped bool
	dates   sheet.Dates
	// err is the first value that made no sense.
	err error
}

func (r *row) text(c column) string {
	if r.escaped {
		// Unlike an XML parser, this takes references that XML forbids, such as &#x0E;.
		return strings.ToValidUTF8(html.UnescapeString(string(r.values[c])), "\ufffd")
	}
	return string(r.values[c])
}

func (r *row) number(c column) int64 {
	if len(r.values[c]) == 0 {
		return 0
	}
	n, err := strconv.ParseInt(string(r.values[c]), 10, 64) // This spares a dump's many numbers a copy.
	if err == nil {
		return n
	}
	if n, err = sheet.Whole(string(r.values[c])); err != nil {
		r.fail(fmt.Errorf("%s: %w", columnNames[c], err))
	}
	return n
}

func (r *row) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// skipped reports whether the row is deleted, or neither question nor answer.
func (r *row) skipped() bool {
	return r.number(colType) > 2 || len(r.values[colDeleted]) > 0
}

// head decodes what it takes to know whether a post is wanted.
func (r *row) head(s site) post {
	p := post{Site: s, ID: r.number(colID), Parent: r.number(colParent)}
	if p.Parent != 0 {
		return p
	}
	if r.number(colType) == 2 {
		r.fail(errors.New("the answer has no ParentId"))
	}
	p.Created, p.Score, p.Accepted, p.Answers = r.created(), int(r.number(colScore)), r.number(colAccepted), unknown
	if len(r.values[colAnswers]) > 0 {
		p.Answers = int(r.number(colAnswers))
	}
	// Older files have <a><b>, and newer ones |a|b|.
	p.Tags = strings.FieldsFunc(r.text(colTags), func(c rune) bool { return strings.ContainsRune("<>|,; ", c) })
	return p
}

// rest decodes what head left out.
func (r *row) rest(p *post) {
	p.Created, p.Score = r.created(), int(r.number(colScore))
	p.Title, p.Text = r.text(colTitle), thread.FromHTML(r.text(colBody))
	p.Owner, p.Licence = r.number(colOwner), r.text(colLicence)
	if p.Author = r.text(colAuthor); len(r.values[colName]) > 0 {
		p.Author = r.text(colName)
	}
}

func (r *row) created() time.Time {
	if len(r.values[colCreated]) == 0 {
		return time.Time{}
	}
	value := string(r.values[colCreated])
	created, err := parseISO(value)
	if err != nil {
		created, err = r.dates.Parse(value)
	}
	if err != nil {
		r.fail(fmt.Errorf("CreationDate: %w", err))
	}
	return created
}

// parseISO reads the day of a time as Stack Exchange writes it, which is in UTC.
func parseISO(value string) (time.Time, error) {
	return time.Parse(time.DateOnly, value[:min(len(value), len(time.DateOnly))])
}
