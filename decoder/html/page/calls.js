// Every stack, in a prefix tree. Its nodes are numbered depth first and its stacks in the same
// order, so the stacks that pass through a node are a range, and one subtraction weighs them.

export const ROOT_NODE = 0;

export class Calls {
    nodeCount = 1;
    stackCount = 0;
    functionCount = 0;
    /** The node at which the stack that is being added ends so far. */
    tip = ROOT_NODE;

    /**
     * @param {number} stacks How many there will be.
     * @param {number} nodes At most.
     */
    constructor(stacks, nodes) {
        /** By stack. */
        this.leaf = new Int32Array(stacks);
        // The rest is by node.
        this.func = new Int32Array(nodes + 1).fill(-1, ROOT_NODE, ROOT_NODE + 1);
        this.parent = new Int32Array(nodes + 1);
        this.depth = new Int32Array(nodes + 1);
        /** The first node that follows a node and is not below it. */
        this.after = new Int32Array(nodes + 1);
        /** The first of the stacks that pass through a node. */
        this.first = new Int32Array(nodes + 2);
        /** As end() gives it; but `first` if the function is also above, so that it counts once. */
        this.countedEnd = new Int32Array(nodes + 1);
    }

    /**
     * The stack after the last that passes through a node.
     * @param {number} node
     */
    end(node) {
        return this.first[this.after[node]];
    }

    /**
     * Begins a stack that shares some frames with the one before. At least one call must follow.
     * @param {number} depth
     */
    returnTo(depth) {
        for (; this.depth[this.tip] > depth; this.tip = this.parent[this.tip]) {
            this.after[this.tip] = this.nodeCount;
        }
    }

    /** @param {number} func */
    call(func) {
        const node = this.nodeCount++;
        this.func[node] = func;
        this.parent[node] = this.tip;
        this.depth[node] = this.depth[this.tip] + 1;
        this.first[node] = this.stackCount;
        this.tip = node;
    }

    endStack() {
        this.leaf[this.stackCount++] = this.tip;
    }

    /** @param {number} functionCount */
    finish(functionCount) {
        this.functionCount = functionCount;
        this.returnTo(0);
        this.after[ROOT_NODE] = this.nodeCount;
        this.first[this.nodeCount] = this.stackCount;

        const { func, first, after, countedEnd, nodeCount } = this;
        const countedUntil = new Int32Array(functionCount);
        for (let node = ROOT_NODE + 1; node < nodeCount; node++) {
            const recurs = first[node] < countedUntil[func[node]];
            countedEnd[node] = recurs ? first[node] : first[after[node]];
            if (!recurs) countedUntil[func[node]] = countedEnd[node];
        }
    }

    /**
     * A function's nodes, in order.
     * @param {number} func
     */
    nodesOf(func) {
        const nodes = [];
        const funcs = this.func.subarray(0, this.nodeCount);
        for (let node = 0; (node = funcs.indexOf(func, node + 1)) > 0;) nodes.push(node);
        return nodes;
    }

    /**
     * For each stack, the deepest row of the flame graph in which it has a match, or 0.
     * @param {Uint8Array} matches By function.
     * @param {boolean} inverted
     */
    matchDepths(matches, inverted) {
        const { func, parent, depth, nodeCount } = this;
        // The depth of the innermost match so far; or, for an inverted graph, of the outermost.
        const found = new Int32Array(nodeCount);
        for (let node = 1; node < nodeCount; node++) {
            const above = found[parent[node]];
            found[node] = matches[func[node]] && !(inverted && above) ? depth[node] : above;
        }
        return this.leaf.map((leaf) =>
            inverted && found[leaf] ? depth[leaf] - found[leaf] + 1 : found[leaf],
        );
    }
}
