package kb

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"synat/internal/label"
	"synat/internal/review"
	"synat/internal/tree"
)

func TestOnlyOneOfSeveralEditorsOfARevisionSucceeds(t *testing.T) {
	f := newFixture(t, guessed)
	request := Request{Tree: idOf(guessed), Revision: f.tree(idOf(guessed)).Facts.Revision}
	errs := make([]error, 4)
	var group sync.WaitGroup
	for i := range errs {
		editor := openAt(t, f.path)
		group.Go(func() {
			_, errs[i] = editor.Edit(t.Context(), request, review.Change{Op: review.Relabel, Node: "n2", Value: fmt.Sprint("Editor ", i)})
		})
	}
	group.Wait()
	want(t, f.tree(request.Tree).Goal.Children[0].Label, fmt.Sprint("Editor ", slices.Index(errs, nil)))
	want(t, len(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, ErrConflict) })), 1)
}

func TestADuplicateOfAnAcceptedTreeIsReviewedAlone(t *testing.T) {
	ctx, f := t.Context(), newFixture(t, sniffed)
	request := Request{Tree: idOf(sniffed)}
	f.did(f.Accept(ctx, request))
	want(t, f.did(f.Accept(ctx, request)).ID, 0)
	request.Revision = f.tree(request.Tree).Facts.Revision
	f.mine("v1", scripted)
	if _, err := f.Accept(ctx, request); !errors.Is(err, ErrConflict) {
		t.Errorf("accepted a part unseen: %v", err)
	}
	want(t, f.tree(idOf(scripted)).ID, request.Tree)
	want(t, f.did(f.Reject(ctx, Request{Tree: request.Tree})).Detail, "1 of 2 parts")
	want(t, sketch(f.tree(request.Tree).Goal), "Steal session cookie×1 or(Sniff traffic×1)")
	want(t, f.tree(request.Tree).Facts.Status, "accepted")
	want(t, f.goals(Query{Waiting: true}), "")
	f.did(f.Reject(ctx, Request{Tree: request.Tree}))
	want(t, len(f.all(Query{})), 0)
	want(t, f.all(Query{IDs: []string{request.Tree}})[0].Facts.Status, "rejected")
}

func TestAnEditTakesInLaterDuplicatesAndLetsGoOfSplitParts(t *testing.T) {
	ctx, f := t.Context(), newFixture(t, sniffed, scripted)
	id := idOf(sniffed)
	f.did(f.Edit(ctx, Request{Tree: id},
		review.Change{Op: review.Relabel, Node: f.tree(id).Goal.ID, Value: "Pinch the jar"},
		review.Change{Op: review.Mitigate, Node: f.node(id, "Sniff traffic"), Value: "Use TLS"},
		review.Change{Op: review.SetCWE, Value: "614"}))
	want(t, f.goals(Query{Words: "jar tls", CWE: "614"}), "Pinch the jar")
	f.mine("v1", mined("4", "CWE-1", "grab cookie", "sniff traffic"))
	want(t, sketch(f.tree(id).Goal), "Pinch the jar×3 or(Sniff traffic×3 (Use TLS×0), Inject script×1)")

	f.did(f.Split(ctx, Request{Tree: idOf(scripted)}))
	f.mine("v2", scripted)
	want(t, sketch(f.tree(id).Goal), "Pinch the jar×2 or(Sniff traffic×2 (Use TLS×0))")
	want(t, sketch(f.tree(idOf(scripted)).Goal), "Obtain cookies×1 or(Inject script×1, Sniff traffic×1)")
	want(t, f.goals(Query{Words: "jar tls", CWE: "614"}), "Pinch the jar")
	want(t, f.goals(Query{CWE: "79"}), "Obtain cookies")
}

func TestMergingAByBWithBByAMakesNoCycle(t *testing.T) {
	reverse := mined("4", "CWE-1", "guess password", "hijack mailbox", "read sticky note")
	ctx, f := t.Context(), newFixture(t, guessed, reverse)
	f.did(f.Merge(ctx, Request{Tree: idOf(guessed)}, idOf(reverse)))
	want(t, f.did(f.Merge(ctx, Request{Tree: idOf(reverse)}, idOf(guessed))).ID, 0)
	want(t, sketch(f.tree(idOf(reverse)).Goal), "Hijack mailbox×3 or(Guess password×1, Read sticky note×1)")
}

func TestAnyRunOfReviewsCanBeUndoneStepByStep(t *testing.T) {
	records := []label.Record{sniffed, scripted, guessed, mined("4", "CWE-1", "grab cookie", "read log"), mined("5", "CWE-2", "forge invoice", "edit total")}
	for seed := range uint64(8) {
		ctx, f, random := t.Context(), newFixture(t, records...), rand.New(rand.NewPCG(seed, 0))
		f.importPatterns()
		pick := func() string { return idOf(records[random.IntN(len(records))]) }
		var states []string
		for i := range 20 {
			before, r := f.dump(), Request{Tree: pick()}
			done, err := []func() (Review, error){
				func() (Review, error) { return f.Accept(ctx, r) },
				func() (Review, error) { return f.Reject(ctx, r) },
				func() (Review, error) { return f.Split(ctx, r) },
				func() (Review, error) { return f.Merge(ctx, r, pick(), pick()) },
				func() (Review, error) {
					return f.Edit(ctx, r, review.Change{Op: review.Add, Node: f.tree(r.Tree).Goal.ID, Value: fmt.Sprint("Tap traffic ", i)},
						review.Change{Op: review.SetCWE, Value: fmt.Sprint(100 + i)})
				},
			}[random.IntN(5)]()
			if !errors.Is(err, ErrRefused) {
				check(t, err)
			}
			if done.ID != 0 {
				states = append(states, before)
			} else {
				want(t, f.dump(), before)
			}
			for _, e := range f.all(Query{Status: "all"}) {
				check(t, e.Validate())
			}
		}
		for _, before := range slices.Backward(states) {
			f.did(f.Undo(ctx, Request{}))
			want(t, f.dump(), before)
		}
		history, err := f.History(ctx, "", 0)
		check(t, err)
		want(t, len(history), 2*len(states))
	}
}

func TestUndoLeavesOtherReviewersWorkAlone(t *testing.T) {
	ctx, f := t.Context(), newFixture(t, sniffed, guessed)
	f.did(f.Accept(ctx, Request{Tree: idOf(sniffed), Reviewer: "first"}))
	f.did(f.Accept(ctx, Request{Tree: idOf(guessed), Reviewer: "second"}))
	want(t, f.did(f.Undo(ctx, Request{Reviewer: "first"})).Tree, idOf(sniffed))
	f.did(f.Reject(ctx, Request{Tree: idOf(guessed), Reviewer: "first"}))
	if _, err := f.Undo(ctx, Request{Reviewer: "second"}); !errors.Is(err, ErrRefused) {
		t.Errorf("undid beneath a later review: %v", err)
	}
	f.did(f.Undo(ctx, Request{Tree: idOf(guessed), Reviewer: "second"}))
	want(t, f.tree(idOf(guessed)).Facts.Status, "accepted")
}

func TestLabelsHoldWhatTheReviewerLeft(t *testing.T) {
	guessed := guessed
	guessed.Answer = "They may also reset the recovery code. Turn on two-factor login."
	junk := mined("4", "CWE-1", "forge invoice", "edit total")
	ctx, f := t.Context(), newFixture(t, sniffed, scripted, guessed, junk, mined("5", "CWE-1", "open vault", "bribe guard"))
	f.did(f.Accept(ctx, Request{Tree: idOf(sniffed)}))
	f.did(f.Reject(ctx, Request{Tree: idOf(junk)}))
	f.did(f.Edit(ctx, Request{Tree: idOf(guessed)},
		review.Change{Op: review.Add, Node: "n1", Value: "reset | recovery code"},
		review.Change{Op: review.Add, Node: "n1", Value: "Not in the thread"},
		review.Change{Op: review.Mitigate, Node: "n2", Value: "turn on two-factor login"},
		review.Change{Op: review.SetGate, Node: "n1", Value: "AND"}))
	// A newer model's other reading is not what was accepted.
	worse := sniffed
	worse.Events, worse.AchievedBy = slices.Clone(sniffed.Events), sniffed.AchievedBy
	worse.Events[1].Target = nil
	f.mine("v2", worse)

	var got []string
	check(t, f.Labels(ctx, Query{}, func(r label.Record) error {
		line := []string{r.ID, r.CWE}
		for _, built := range tree.Synthesize(r) {
			line = append(line, sketch(built.Goal))
		}
		got = append(got, strings.Join(line, " "))
		return r.Check()
	}))
	slices.Sort(got)
	want(t, strings.Join(got, "\n"), `1 CWE-319 Steal session cookie×1 or(Sniff traffic×1)
2 CWE-79 Obtain cookies×1 or(Inject script×1, Sniff traffic×1)
3 CWE-307 Hijack mailbox×1 and(Guess password×1 (Turn on two-factor login×1), Reset recovery code×1)
4 `)
}
