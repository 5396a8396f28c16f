//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// The chart has a panel for each workload, in two columns. Sizes are in pixels.
const (
	chartColumns = 2
	panelWidth   = 420
	lineHeight   = 21
	barLeft      = 76
	barWidest    = 230
	barHeight    = 14
)

// The chart has no background, since it cannot know the page's. These colours show on white and on black.
const (
	textColour     = "#737d89"
	subjectColour  = "#2f81f7"
	baselineColour = "#8c959f"
)

// chart draws each workload's medians as bars from zero, on a scale of its own, in SVG.
func (c contest) chart(standings []standing) []byte {
	lines := 0
	for _, s := range standings {
		lines = max(lines, len(s.results))
	}
	panelHeight := (lines + 2) * lineHeight // with its heading and a gap
	width, height := chartColumns*panelWidth, (len(standings)+chartColumns-1)/chartColumns*panelHeight

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" `+
		`font-family="system-ui, sans-serif" font-size="13" fill="%s">`+"\n", width, height, textColour)
	svg.WriteString("<title>Durable messaging, by workload and broker</title>\n")
	for i, s := range standings {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", i%chartColumns*panelWidth, i/chartColumns*panelHeight)
		c.drawPanel(&svg, s)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func (c contest) drawPanel(svg *bytes.Buffer, s standing) {
	f, heading := s.workload.targets[0].figure, s.workload.heading()
	if f.lessIsBetter {
		heading += ", less is better"
	}
	fmt.Fprintf(svg, `<text y="%d" font-weight="600">%s</text>`+"\n", lineHeight, html.EscapeString(heading))

	var most float64
	for _, r := range s.results {
		if r.err == nil {
			most = max(most, r.median(f))
		}
	}
	for i, r := range s.results {
		y := (i + 2) * lineHeight
		fmt.Fprintf(svg, `<text y="%d">%s</text>`, y, r.contender)
		if r.err != nil {
			fmt.Fprintf(svg, `<text x="%d" y="%d" font-style="italic">%s</text>`+"\n", barLeft, y, r.status())
			continue
		}
		colour, length := baselineColour, barWidest*r.median(f)/most
		if slices.Contains(c.subjects, r.contender) {
			colour = subjectColour
		}
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`, barLeft, y-barHeight+2, length, barHeight, colour)
		fmt.Fprintf(svg, `<text x="%.1f" y="%d">%s</text>`+"\n", barLeft+length+6, y, f.format(r.median(f)))
	}
}
