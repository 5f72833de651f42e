-- The pattern's automaton: the edges among the states nearest the start.
SELECT state.state AS "from", edge."to", edge.label AS "when"
FROM
    read_json('report/evidence.json', columns = {
        automaton: 'STRUCT(states STRUCT(state INT, edges STRUCT("to" INT, label TEXT)[])[])'
    }),
    unnest(automaton.states) AS states(state), unnest(state.edges) AS edges(edge)
ORDER BY ALL;
