package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/onlooker/onlooker/internal/plain"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
	"github.com/onlooker/onlooker/services/classify"
)

// ruleFlags choose what classification depends on.
type ruleFlags struct {
	firstParty, suffixes         string
	trackers, additions, filters []string
}

func (f *ruleFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.trackers, "trackers", nil, "use this Disconnect or DuckDuckGo `FILE`, or downloaded list, instead of the built-in table (repeatable)")
	flags.StringArrayVar(&f.additions, "additions", nil, "add your own rows of host, owner and category from `FILE` (repeatable)")
	flags.StringArrayVar(&f.filters, "filters", nil, "label the requests that this Adblock `FILE`, or downloaded list, would block (repeatable)")
	flags.StringVar(&f.firstParty, "first-party", "landing", "whose site it is after a redirect: landing or origin")
	flags.StringVar(&f.suffixes, "suffixes", "all", "the public suffixes that count: all, or icann to leave out private ones such as github.io")
}

// rules reads the files that the flags name. classify.New checks what is in them.
func (f *ruleFlags) rules() (rules *pb.Rules, err error) {
	rules = &pb.Rules{FirstParty: f.firstParty, Suffixes: f.suffixes}
	if rules.Trackers, err = readRuleFiles("--trackers", f.trackers); err != nil {
		return nil, err
	}
	if rules.Additions, err = readRuleFiles("--additions", f.additions); err != nil {
		return nil, err
	}
	if rules.Filters, err = readRuleFiles("--filters", f.filters); err != nil {
		return nil, err
	}
	return rules, nil
}

func readRuleFiles(flag string, paths []string) (files []*pb.RuleFile, err error) {
	for _, path := range paths {
		content, err := readRuleFile(path)
		if err != nil {
			return nil, badInput(fmt.Errorf("%s: %w", flag, err))
		}
		files = append(files, &pb.RuleFile{Name: strings.ToValidUTF8(filepath.Base(path), "\uFFFD"), Content: content})
	}
	return files, nil
}

func readRuleFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, classify.MaxRuleBytes+1))
	if len(content) > classify.MaxRuleBytes {
		return nil, fmt.Errorf("%s: %w", path, classify.ErrTooLarge)
	}
	return content, err
}

// reportRuleProblems names the rows of rule files that were left out.
func reportRuleProblems(cmd *cobra.Command, info *pb.RulesInfo) {
	for _, list := range info.GetLists() {
		for _, problem := range list.GetProblems() {
			cmd.PrintErrln(plain.Line(fmt.Sprintf("Left out of %s: %s", list.GetName(), problem)))
		}
	}
}
