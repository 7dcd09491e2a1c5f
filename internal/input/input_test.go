package input_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"synat/internal/input"
)

// pack returns what a packer makes of a text. Writes to memory cannot fail.
func pack(text string, packer func(io.Writer) (io.Writer, io.Closer)) string {
	var packed bytes.Buffer
	w, closer := packer(&packed)
	_, _ = io.WriteString(w, text)
	_ = closer.Close()
	return packed.String()
}

func gzipped(text string) string {
	return pack(text, func(w io.Writer) (io.Writer, io.Closer) { z := gzip.NewWriter(w); return z, z })
}

func zipped(name, text string) string {
	return pack(text, func(w io.Writer) (io.Writer, io.Closer) {
		z := zip.NewWriter(w)
		member, _ := z.Create(name)
		return member, z
	})
}

func tarred(name, text string) string {
	return pack(text, func(w io.Writer) (io.Writer, io.Closer) {
		archive := tar.NewWriter(w)
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
		return archive, archive
	})
}

func contents(files iter.Seq2[*input.File, error]) (all []string) {
	for f, err := range files {
		var data []byte
		if err == nil {
			data, err = f.Bytes(1 << 20)
		}
		if err != nil {
			all = append(all, err.Error())
		} else {
			all = append(all, filepath.ToSlash(f.Name)+"="+string(data))
		}
	}
	return all
}

func TestPackingIsKnownByContent(t *testing.T) {
	endless := "hé"
	for range 7 {
		endless = gzipped(endless)
	}
	for name, c := range map[string]struct{ data, want string }{
		"plain":      {"hé", "in=hé"},
		"like bzip2": {"BZh is a word", "in=BZh is a word"},
		"UTF-8 mark": {"\ufeffhé", "in=hé"},
		"UTF-16LE":   {"\xff\xfeh\x00\xe9\x00", "in=hé"},
		"UTF-16BE":   {gzipped("\xfe\xff\x00h\x00\xe9"), "in=hé"},
		"zstd":       {pack("hé", func(w io.Writer) (io.Writer, io.Closer) { z, _ := zstd.NewWriter(w); return z, z }), "in=hé"},
		"bzip2":      {"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x69\xa7\x1a\xe1\x00\x00\x00\x01\x14\x00\x40\x00\x20\x08\x00\x20\x00\x21\x98\x19\x81\x61\x77\x24\x53\x85\x09\x06\x9a\x71\xae\x10", "in=hé"},
		"tar.gz":     {gzipped(tarred("./d/a", "hé")), "in/d/a=hé"},
		"zip in zip": {zipped("b.zip", zipped("a.gz", gzipped("hé"))), "in/b.zip/a.gz=hé"},
		"cut gzip":   {gzipped("hé")[:14], "in: the file is cut off: unexpected EOF"},
		"cut zip":    {zipped("a", "hé")[:50], "in: the archive is cut off or damaged: zip: not a valid zip file"},
		"line ends":  {"a\r\nb\rc\n", "in=a\nb\nc\n"},
		"workbook":   {zipped("xl/workbook.xml", "<workbook/>"), "in: a spreadsheet's or word processor's own file: save it as CSV or as text"},
		"endless":    {endless, "in: packed in 6 layers or more"},
		"bomb":       {gzipped(strings.Repeat("a", 2<<20)), "larger than the limit of 1 MB"},
	} {
		if got := contents(input.Read("in", strings.NewReader(c.data))); !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOpenGoesInOrderAndPastFailures(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"d/b": "2", "d/a/z": "1", "d/.git/x": "no", "d/c.zip": zipped("m", "3"), "d/e.zip": zipped("__MACOSX/m", "no")} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_ = os.Symlink("..", "d/a/loop") // Windows may not allow it.
	got := contents(input.Open([]string{"missing", "d", "-"}, strings.NewReader("4")))
	want := []string{"d/a/z=1", "d/b=2", "d/c.zip/m=3", "standard input=4"}
	if !strings.HasPrefix(got[0], "missing: ") || !slices.Equal(got[1:], want) {
		t.Errorf("got %q, want an error and then %q", got, want)
	}
}

func TestLinesKeepTheirNumbers(t *testing.T) {
	var got []string
	for f := range input.Read("in", strings.NewReader("a\r\n\n"+strings.Repeat("x", 2<<20)+"\n b")) {
		for line, err := range f.Lines(1 << 20) {
			got = append(got, fmt.Sprintf("%d %s %v", line.Number, line.Text, err))
		}
	}
	if want := []string{"1 a <nil>", "3  in: line 3: larger than the limit of 1 MB", "4 b <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

type stalled struct{ t *testing.T }

func (s stalled) Read([]byte) (int, error) {
	s.t.Error("read on, which would block on a pipe")
	return 0, io.EOF
}

func TestHeadDoesNotWaitAfterALineOfJSON(t *testing.T) {
	const record = `{"question": "a"}`
	for _, end := range []string{"\n", "\r\n"} {
		for f := range input.Read("in", io.MultiReader(strings.NewReader(record+end), stalled{t})) {
			if head := string(f.Head()); head != record+"\n" || f.Empty() {
				t.Errorf("got %q", head)
			}
		}
	}
}

func TestACompressedTarsChecksumIsChecked(t *testing.T) {
	packed := []byte(gzipped(tarred("a", "text")))
	packed[len(packed)-5] ^= 1
	if got := contents(input.Read("in", bytes.NewReader(packed))); !strings.Contains(got[len(got)-1], "invalid checksum") {
		t.Errorf("got %q", got)
	}
}

func TestALimitHoldsToTheByte(t *testing.T) {
	for size, want := range map[int]string{1024: "<nil>", 1025: "once unpacked, larger than the limit of 1 KB"} {
		for f := range input.Read("in", strings.NewReader(gzipped(strings.Repeat("a", size)))) {
			f.Limit(1024)
			if _, err := io.ReadAll(f); fmt.Sprint(err) != want {
				t.Errorf("%d bytes: got %v", size, err)
			}
		}
	}
}

// Text comes out the same however it is packed or arrives, and any other bytes
// give files or errors that name the input.
func FuzzUnpacking(f *testing.F) {
	for _, seed := range []string{"a\r\nb\r\r\n", "\xff\xfeh\x00\r\x00", gzipped(tarred("a", "b")), zipped("a", "b"), "\x28\xb5\x2f\xfd\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		for file, err := range input.ReadAtMost("in", strings.NewReader(data), 1<<20) {
			if err == nil {
				if text, _ := file.Bytes(1 << 20); bytes.Contains(text, []byte("\r")) {
					t.Errorf("%q has a carriage return", text)
				}
			} else if !strings.HasPrefix(err.Error(), "in") {
				t.Errorf("%v does not name its file", err)
			}
		}
		text := "text " + data
		want := "=" + strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		for name, r := range map[string]io.Reader{"in": iotest.OneByteReader(strings.NewReader(text)), "in/a": strings.NewReader(tarred("a", text))} {
			if got := contents(input.Read("in", r)); !slices.Equal(got, []string{name + want}) && !strings.Contains(text, "ustar") {
				t.Errorf("got %q, want %q", got, name+want)
			}
		}
	})
}
