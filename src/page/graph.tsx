// An epic's tasks, each to the right of those that it comes after.
import { Graph, layout } from '@dagrejs/dagre';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { PageRow } from '../view/page-data.js';
import { go } from './address.js';
import { childrenOf } from './data.js';
import { Status } from './parts.js';

const NODE = { width: 140, height: 40 };
/** A layout of more is slow, and no longer small. */
const MOST_NODES = 60;
const MOST_LOOSE = 12;
const ARROW = 5;

interface Point {
  x: number;
  y: number;
}

interface Drawing {
  width: number;
  height: number;
  nodes: (Point & { row: PageRow })[];
  edges: Point[][];
  /** The tasks that are in no order. */
  loose: PageRow[];
}

function draw(children: PageRow[]): Drawing {
  const kept = children.slice(0, MOST_NODES);
  const places = new Map(kept.map(({ id }, at) => [id, String(at)]));
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 8, edgesep: 8, ranksep: 28, marginx: 4, marginy: 4 });
  for (const { id, after = [] } of kept)
    for (const need of after) {
      const [from, to] = [places.get(need), places.get(id)];
      if (!from || !to || from === to) continue;
      for (const node of [from, to]) graph.setNode(node, { ...NODE });
      graph.setEdge(from, to, {});
    }
  if (graph.nodeCount() > 0) layout(graph);
  const corner = (node: string): Point => ({
    x: graph.node(node).x - NODE.width / 2,
    y: graph.node(node).y - NODE.height / 2,
  });
  const side = (node: string, x: number): Point => ({ x: corner(node).x + x, y: graph.node(node).y });
  const { width = 0, height = 0 } = graph.graph();
  const nodes = graph.nodes().map((node) => ({ ...corner(node), row: kept[Number(node)] as PageRow }));
  return {
    width,
    height,
    nodes: nodes.sort((a, b) => a.x - b.x || a.y - b.y),
    // Of dagre's points, every other one is where the edge passes a rank.
    edges: graph.edges().map((edge) => {
      const passes = (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
      const through = passes.flatMap(({ x, y }) => [-1, 1].map((way) => ({ x: x + (way * NODE.width) / 2, y })));
      return [side(edge.v, NODE.width), ...through, side(edge.w, -ARROW)];
    }),
    loose: children.filter((_, at) => !graph.hasNode(String(at))),
  };
}

function curve(points: Point[]): string {
  const parts = points.map(({ x, y }, at) => {
    const last = points[at - 1];
    return last ? `C${(last.x + x) / 2},${last.y} ${(last.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
  });
  return parts.join('');
}

function arrowAt({ x, y }: Point): string {
  return `M${x},${y - 3.5}l${ARROW},3.5l${-ARROW},3.5z`;
}

function Task({ row, at }: { row: PageRow; at?: Point }): VNode {
  return (
    <button
      type="button"
      class={`node ${row.column ?? 'later'}`}
      title={row.title}
      style={at && { left: `${at.x}px`, top: `${at.y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` }}
      onClick={() => go({ row: row.id })}
    >
      <span dir="auto">{row.title}</span> <Status row={row} />
    </button>
  );
}

export function EpicGraph({ epic }: { epic: PageRow }): VNode {
  const { width, height, nodes, edges, loose } = useMemo(() => draw(childrenOf(epic)), [epic]);
  return (
    <>
      {nodes.length > 0 && (
        <div class="graph">
          <div style={{ width: `${width}px`, height: `${height}px` }}>
            <svg width={width} height={height} aria-hidden="true">
              {edges.map((points) => (
                <g key={curve(points)}>
                  <path class="edge" d={curve(points)} />
                  <path d={arrowAt(points.at(-1) as Point)} />
                </g>
              ))}
            </svg>
            {nodes.map((node) => (
              <Task key={node.row.id} row={node.row} at={node} />
            ))}
          </div>
        </div>
      )}
      {loose.length > 0 && (
        <div class="loose">
          {loose.slice(0, MOST_LOOSE).map((row) => (
            <Task key={row.id} row={row} />
          ))}
          {loose.length > MOST_LOOSE && (
            <button type="button" class="more" onClick={() => go({ epic: epic.id, row: '' })}>
              Filter for {loose.length - MOST_LOOSE} more
            </button>
          )}
        </div>
      )}
    </>
  );
}
