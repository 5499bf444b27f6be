package walk

var ReconcileInFull = reconcileInFull
