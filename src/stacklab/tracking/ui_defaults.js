// Runs before MLflow's UI starts. `tables` holds the state of a runs table with scores, for each experiment's id.
(tables) => {
  // Without this, one click leads to the pages for language models, which have no runs table.
  if (!localStorage.getItem("mlflow.workflowType_v1")) {
    localStorage.setItem("mlflow.workflowType_v1", JSON.stringify("machine_learning"));
  }
  for (const [id, table] of Object.entries(tables)) {
    const key = `MLflowLocalStorage-1.1-ExperimentPage-${JSON.stringify([id])}-ReactComponentState`;
    const state = JSON.parse(localStorage.getItem(key) ?? "{}");
    // Columns that the user has chosen stay, as long as a score of these runs is among them.
    const isScore = (column) => column.startsWith("metrics.");
    if (!table.selectedColumns.some((column) => isScore(column) && state.selectedColumns?.includes(column))) {
      const own = (state.selectedColumns ?? []).filter((column) => !column.startsWith("attributes."));
      const selectedColumns = [...table.selectedColumns, ...own];
      localStorage.setItem(key, JSON.stringify({ ...state, ...table, selectedColumns }));
    }
  }
}
