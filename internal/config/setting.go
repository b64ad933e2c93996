package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A setting is the declaration of one directive.
type setting struct {
	names      []string // the name, then any older spellings
	list       bool     // takes any number of words, which set receives joined by spaces
	adds       bool     // at start-up, each list that is not empty adds to the one before
	listing    listing
	restatable bool  // CONFIG SET accepts the value that it has, though it is frozen
	frozen     error // why CONFIG SET refuses it, if it does

	transient bool // CONFIG REWRITE leaves it out
	isLight   bool // see [setting.light]

	set   func(c *Config, text string) error
	add   func(c *Config, d Directive) error // in place of set, for a directive that may be repeated
	get   func(c *Config) string
	reset func(c *Config) // nil unless the setting has a field

	accepts, about string // for the manual
}

// listing says how visible a setting is to CONFIG.
type listing uint8

const (
	byPattern listing = iota
	byExactName
	unlisted
)

// A topic is a group of settings that the manual describes together.
type topic struct {
	title    string
	settings []setting
}

var (
	errImmutable   = errors.New("can't set immutable config")
	errProtected   = errors.New("can't set protected config")
	errUnsupported = errors.New("not supported by Sorrel")
)

// field declares a setting that the server honours.
func field[T any](name string, syn syntax[T], initial T, at func(*Config) *T, about string) setting {
	return setting{
		names: []string{name}, list: syn.list, accepts: syn.accepts, about: about,
		set: func(c *Config, text string) error {
			v, err := syn.parse(text)
			if err == nil {
				*at(c) = v
			}
			return err
		},
		get:   func(c *Config) string { return syn.format(*at(c)) },
		reset: func(c *Config) { *at(c) = initial },
	}
}

// kept declares a setting that is checked and remembered, and has no effect.
func kept[T any](name string, syn syntax[T], initial T) setting {
	initialText := syn.format(initial)
	return setting{
		names: []string{name}, list: syn.list, isLight: true,
		set: func(c *Config, text string) error {
			v, err := syn.parse(text)
			if err != nil {
				return err
			}
			values := map[string]string{}
			maps.Copy(values, c.kept)
			values[name] = syn.format(v)
			c.kept = values
			return nil
		},
		get: func(c *Config) string {
			if text, ok := c.kept[name]; ok {
				return text
			}
			return initialText
		},
	}
}

// offOnly declares a setting that must stay at off, its default, or at a value
// that asks for no more than that.
func offOnly[T comparable](name string, syn syntax[T], off T, alike ...T) setting {
	allowed := append([]T{off}, alike...)
	quoted := make([]string, len(allowed))
	for i, v := range allowed {
		quoted[i] = fmt.Sprintf("%q", syn.format(v))
	}
	accepts := strings.Join(quoted, " or ")

	s := kept(name, syn.where(func(v T) error {
		if !slices.Contains(allowed, v) {
			return fmt.Errorf("%w, which accepts only %s", errUnsupported, accepts)
		}
		return nil
	}), off)
	s.accepts = accepts
	return s
}

// refused declares a directive of the file that has no value meaning off.
func refused(name string) setting {
	return setting{
		names: []string{name}, list: true, listing: unlisted,
		set: func(*Config, string) error { return errUnsupported },
	}
}

func (s setting) alias(name string) setting {
	s.names = append(slices.Clip(s.names), name)
	return s
}

func (s setting) startOnly() setting {
	s.frozen = errImmutable
	return s
}

// ownStartOnly is startOnly for a setting that Redis lacks. A tool that sets again all that CONFIG GET gave cannot know to skip it.
func (s setting) ownStartOnly() setting {
	s.restatable = true
	return s.startOnly()
}

// protected is startOnly for settings that would let a client choose where
// files are written. Redis words its refusal differently.
func (s setting) protected() setting {
	s.frozen = errProtected
	return s
}

// light marks a setting that can be changed on an event loop: its syntax alone decides whether a value
// will do, and the server either reads it as it goes or passes it on without waiting for anything.
func (s setting) light() setting {
	s.isLight = true
	return s
}

func allLight(group []setting) []setting {
	marked := make([]setting, len(group))
	for i, s := range group {
		marked[i] = s.light()
	}
	return marked
}

func (s setting) hidden() setting {
	s.listing = byExactName
	return s
}

func (s setting) fileOnly() setting {
	s.listing = unlisted
	return s
}

var (
	settings = slices.Concat(honoured, flatten(tuning), flatten(dormant), flatten(unsupported))
	byName   = index(settings)
)

func flatten(topics []topic) []setting {
	var all []setting
	for _, t := range topics {
		all = append(all, t.settings...)
	}
	return all
}

func index(all []setting) map[string]*setting {
	found := map[string]*setting{}
	for i, s := range all {
		for _, name := range s.names {
			found[name] = &all[i]
		}
	}
	return found
}
