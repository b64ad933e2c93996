package syntax

// Inspect calls visit for n and, if that returns true, inspects the children of
// n in source order.
func Inspect(n Node, visit func(Node) bool) {
	if !visit(n) {
		return
	}
	switch n := n.(type) {
	case *Index:
		inspectAll(visit, n.Object, n.Key)
	case *Call:
		Inspect(n.Func, visit)
		inspectAll(visit, n.Args...)
	case *Binary:
		inspectAll(visit, n.Left, n.Right)
	case *Unary:
		Inspect(n.Operand, visit)
	case *Paren:
		Inspect(n.Inner, visit)
	case *Table:
		for _, field := range n.Fields {
			if field.Key != nil {
				Inspect(field.Key, visit)
			}
			Inspect(field.Value, visit)
		}
	case *Function:
		inspectAll(visit, n.Body...)
	case *Declare:
		inspectAll(visit, n.Values...)
	case *LocalFunction:
		Inspect(n.Func, visit)
	case *Assign:
		inspectAll(visit, n.Targets...)
		inspectAll(visit, n.Values...)
	case *CallStmt:
		Inspect(n.Call, visit)
	case *Do:
		inspectAll(visit, n.Body...)
	case *If:
		for _, clause := range n.Clauses {
			Inspect(clause.Cond, visit)
			inspectAll(visit, clause.Body...)
		}
		inspectAll(visit, n.Else...)
	case *While:
		Inspect(n.Cond, visit)
		inspectAll(visit, n.Body...)
	case *Repeat:
		inspectAll(visit, n.Body...)
		Inspect(n.Cond, visit)
	case *NumericFor:
		inspectAll(visit, n.Start, n.Limit, n.Step)
		inspectAll(visit, n.Body...)
	case *GenericFor:
		inspectAll(visit, n.Values...)
		inspectAll(visit, n.Body...)
	case *Return:
		inspectAll(visit, n.Values...)
	}
}

func inspectAll[N Node](visit func(Node) bool, nodes ...N) {
	for _, n := range nodes {
		Inspect(n, visit)
	}
}
