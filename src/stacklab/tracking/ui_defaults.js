// Runs before MLflow's UI starts. `tables` holds the state of a runs table with scores, for each experiment's id.
(tables) => {
  // Without this, one click leads to the pages for language models, which have no runs table.
  if (!localStorage.getItem("mlflow.workflowType_v1")) {
    localStorage.setItem("mlflow.workflowType_v1", JSON.stringify("machine_learning"));
  }
  const read = (key, otherwise) => JSON.parse(localStorage.getItem(key)) ?? otherwise;
  for (const [id, table] of Object.entries(tables)) {
    const key = `MLflowLocalStorage-1.1-ExperimentPage-${JSON.stringify([id])}-ReactComponentState`;
    const offeredKey = `stacklab-offered-columns-${id}`;
    const state = read(key, {});
    const shown = state.selectedColumns ?? [];
    // A column is offered once, so that one which the user has removed stays away. With no score left, all come back.
    const hasScore = table.selectedColumns.some((column) => column.startsWith("metrics.") && shown.includes(column));
    const offered = hasScore ? read(offeredKey, []) : [];
    const added = table.selectedColumns.filter((column) => !offered.includes(column));
    if (added.length) {
      const kept = hasScore ? shown : shown.filter((column) => !column.startsWith("attributes."));
      const own = hasScore ? state : {};
      localStorage.setItem(key, JSON.stringify({
        ...state,
        selectedColumns: [...new Set([...kept, ...added])],
        columnOrder: [...new Set([...table.columnOrder, ...(own.columnOrder ?? [])])],
        columnWidths: { ...table.columnWidths, ...own.columnWidths },
      }));
      localStorage.setItem(offeredKey, JSON.stringify([...new Set([...offered, ...added])]));
    }
  }
}
