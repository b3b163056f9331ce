// Package selection decides which sites a derived dataset takes from its sources.
package selection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/gojq"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// jqTimeout bounds a jq condition on one visit.
const jqTimeout = 5 * time.Second

// Selection is safe for concurrent use.
type Selection struct {
	derivation *pb.Derivation
	where      *gojq.Code
}

// New compiles a derivation's jq condition. The program can read no environment, file or module.
func New(d *pb.Derivation) (*Selection, error) {
	s := &Selection{derivation: d}
	if d.GetWhere() == "" {
		return s, nil
	}
	query, err := gojq.Parse(d.GetWhere())
	if err != nil {
		return nil, err
	}
	s.where, err = gojq.Compile(query)
	return s, err
}

// TakesSite applies the labels and the rank band.
func (s *Selection) TakesSite(site *pb.Site) bool {
	d := s.derivation
	for name, want := range d.GetLabels() {
		if value, ok := site.GetLabels()[name]; !ok || value != want {
			return false
		}
	}
	if d.GetMinRank() == 0 && d.GetMaxRank() == 0 {
		return true
	}
	return site.Rank != nil && site.GetRank() >= d.GetMinRank() && (d.GetMaxRank() == 0 || site.GetRank() <= d.GetMaxRank())
}

// NeedsVisits reports whether TakesVisits can refuse a site.
func (s *Selection) NeedsVisits() bool { return s.where != nil || s.derivation.GetExcludeParked() }

// TakesVisits applies the rest of the derivation to all visits of one site. An error is the jq condition's.
func (s *Selection) TakesVisits(ctx context.Context, visits []*pb.ClassifiedVisit) (bool, error) {
	parked := func(v *pb.ClassifiedVisit) bool { return v.GetSummary().GetPageKind() != "" }
	if s.derivation.GetExcludeParked() && slices.ContainsFunc(visits, parked) {
		return false, nil
	}
	if s.where == nil {
		return true, nil
	}
	for _, visit := range visits {
		if holds, err := s.holds(ctx, visit); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

// holds reports whether any output of the condition is true as jq sees it: neither false nor null.
func (s *Selection) holds(ctx context.Context, visit *pb.ClassifiedVisit) (bool, error) {
	text, err := pb.JSON(visit)
	var input any
	if err = errors.Join(err, json.Unmarshal(text, &input)); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, jqTimeout)
	defer cancel()
	for outputs := s.where.RunWithContext(ctx, input); ; {
		output, more := outputs.Next()
		if err, failed := output.(error); failed {
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("it ran for more than %v", jqTimeout)
			}
			return false, err
		}
		if !more || output != nil && output != false {
			return more, nil
		}
	}
}

// Describe words a derivation for a report's notes.
func Describe(d *pb.Derivation) string {
	var cuts []string
	for _, name := range slices.Sorted(maps.Keys(d.GetLabels())) {
		cuts = append(cuts, fmt.Sprintf("label %s=%s", name, d.GetLabels()[name]))
	}
	if d.GetMinRank() > 0 {
		cuts = append(cuts, fmt.Sprint("rank at least ", d.GetMinRank()))
	}
	if d.GetMaxRank() > 0 {
		cuts = append(cuts, fmt.Sprint("rank at most ", d.GetMaxRank()))
	}
	if d.GetWhere() != "" {
		cuts = append(cuts, "a visit where "+d.GetWhere())
	}
	if d.GetExcludeParked() {
		cuts = append(cuts, "no parked, placeholder or directory-listing page")
	}
	note := "Derived from " + strings.Join(d.GetSources(), ", ")
	if len(cuts) > 0 {
		note += ", taking the sites with " + strings.Join(cuts, " and ")
	}
	return note + "."
}
