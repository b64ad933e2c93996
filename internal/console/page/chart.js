// A chart of a few series over time. The pointer or the arrow keys choose the moment that its legend shows.

import { h, panel, show, svg } from './dom.js';
import * as format from './format.js';
import { span } from './pulse.js';

const height = 168;
const margin = { left: 58, right: 6, top: 10, bottom: 22 };
const leastSpan = 60_000;
const gridLines = 4;

// ceiling returns a top for the axis that puts its lines at round numbers of a unit, which is a power of base.
function ceiling(most, base) {
  const least = Math.max(most / gridLines, 0.25);
  const unit = base ** Math.max(0, Math.floor(Math.log(least) / Math.log(base)));
  const decade = unit * 10 ** Math.floor(Math.log10(least / unit));
  return gridLines * decade * [1, 1.5, 2, 2.5, 5, 10].find((step) => step * decade >= least);
}

// runs splits points at those that have no value.
function runs(points, field) {
  const all = [[]];
  for (const point of points) {
    if (Number.isFinite(point[field])) all.at(-1).push(point);
    else all.push([]);
  }
  return all.filter((run) => run.length > 0);
}

// chart takes each series as [field, label]. It draws whenever the pulse beats.
export function chart(pulse, signal, { title, series, unit, base = 1000, top, idle }) {
  const legend = h('div', { class: 'legend' });
  const plot = svg('svg', { class: 'chart', height, tabindex: 0, role: 'img' });
  let chosen = null; // a point, or none for the latest
  let x;

  function draw() {
    const { points } = pulse;
    const width = plot.getBoundingClientRect().width;
    if (points.length === 0 || width === 0) return;
    const end = points.at(-1).at;
    const length = Math.min(span, Math.max(leastSpan, end - points[0].at));
    const values = series.flatMap(([field]) => points.map((point) => point[field])).filter(Number.isFinite);
    const highest = top ?? ceiling(Math.max(0, ...values), base);
    const [right, bottom] = [width - margin.right, height - margin.bottom];
    x = (at) => right - (right - margin.left) * (end - at) / length;
    const y = (value) => bottom - (bottom - margin.top) * value / highest;

    const grid = Array.from({ length: gridLines + 1 }, (_, i) => highest * i / gridLines).map((value) => [
      svg('line', { class: 'grid', x1: margin.left, x2: right, y1: y(value), y2: y(value) }),
      values.length > 0 && svg('text', { x: margin.left - 8, y: y(value) + 4, 'text-anchor': 'end' }, unit(value)),
    ]);
    const times = ['end', 'middle', 'start'].map((anchor, i) => {
      const at = end - length * i / 2;
      return svg('text', { x: x(at), y: height - 4, 'text-anchor': anchor }, format.clock(at));
    });
    const lines = series.map(([field], i) => runs(points, field).map((run) => {
      const path = run.map((point) => `${x(point.at)},${y(point[field])}`).join(' L');
      return [
        i === 0 && svg('path', { class: 'area', d: `M${x(run[0].at)},${bottom} L${path} V${bottom}` }),
        svg('path', { class: `line series-${i}`, d: `M${path} h0` }),
      ];
    }));
    if (!points.includes(chosen)) chosen = null;
    show(plot, grid, times, lines.reverse(),
      values.length === 0 && svg('text', { class: 'idle', x: (margin.left + right) / 2, y: y(highest * 0.6), 'text-anchor': 'middle' }, idle),
      chosen && svg('line', { class: 'cursor', x1: x(chosen.at), x2: x(chosen.at), y1: margin.top, y2: bottom }));

    const readings = series.map(([field, label]) => [label, unit((chosen ?? points.at(-1))[field])]);
    show(legend, chosen && h('span', {}, format.clock(chosen.at)),
      readings.map(([label, value], i) => h('span', {}, h('i', { class: `series-${i}` }), `${label} `, h('b', {}, value))));
    plot.setAttribute('aria-label', `${title}: ${readings.map((reading) => reading.join(' ')).join(', ')}`);
  }

  function choose(point) {
    chosen = point;
    draw();
  }
  plot.addEventListener('pointermove', ({ clientX }) => {
    const distance = (point) => Math.abs(plot.getBoundingClientRect().left + x(point.at) - clientX);
    if (x) choose(pulse.points.reduce((best, point) => (distance(point) < distance(best) ? point : best)));
  });
  plot.addEventListener('keydown', ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) choose(pulse.points[Math.max(0, pulse.points.indexOf(chosen ?? pulse.points.at(-1)) + step)]);
  });
  for (const event of ['pointerleave', 'blur']) plot.addEventListener(event, () => choose(null));

  const frame = h('div', { class: 'plot' }, plot);
  const sizes = new ResizeObserver(draw);
  sizes.observe(frame);
  signal.addEventListener('abort', () => sizes.disconnect());
  pulse.watch(signal, draw);
  return panel(title, legend, frame);
}
