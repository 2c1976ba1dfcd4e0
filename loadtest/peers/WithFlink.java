import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Flink SQL Top-N in streaming mode, with mini-batches, two-phase aggregation and two slots. */
public class WithFlink {
    public static void main(String[] given) throws Exception {
        TableEnvironment tables = TableEnvironment.create(Configuration.fromMap(Map.of(
                "parallelism.default", "2",
                "pipeline.object-reuse", "true",
                "table.exec.mini-batch.enabled", "true",
                "table.exec.mini-batch.allow-latency", "1 s",
                "table.exec.mini-batch.size", "100000",
                "table.optimizer.agg-phase-strategy", "TWO_PHASE",
                "rest.bind-address", "127.0.0.1")));
        String[] kafka = given[0].split("/");
        String source = new java.io.File(given[0]).exists()
                ? "'connector' = 'filesystem', 'path' = '%s'".formatted(given[0])
                : ("'connector' = 'kafka', 'properties.bootstrap.servers' = '%s', 'topic' = '%s', "
                        + "'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'")
                        .formatted(kafka[0], kafka[1]);
        tables.executeSql("""
                CREATE TABLE events (type STRING, `time` BIGINT, `user` STRING, author STRING,
                    items ARRAY<STRING>) WITH ('format' = 'json', %s)""".formatted(source));
        var changes = tables.executeSql("""
                SELECT list, id, total FROM (
                    SELECT *, ROW_NUMBER() OVER (PARTITION BY list ORDER BY total DESC) AS place FROM (
                        SELECT list, id, SUM(weight) FILTER (WHERE weight >= 0) AS total FROM (
                            SELECT list, CASE list WHEN 0 THEN author WHEN 1 THEN item ELSE `user` END AS id,
                                POWER(2e0, (`time` / 3600 - %s) / 24e0) AS weight
                            FROM events CROSS JOIN UNNEST(items) AS each_item(item)
                                CROSS JOIN UNNEST(ARRAY[0, 1, 2]) AS each_list(list)
                            WHERE type = 'repost' AND author <> `user`
                        ) GROUP BY list, id)
                ) WHERE place <= 100""".formatted(given[1])).collect();
        List<Map<Object, Object>> tops = List.of(new HashMap<>(), new HashMap<>(), new HashMap<>());
        while (changes.hasNext()) {
            Row row = changes.next();
            Map<Object, Object> top = tops.get((Integer) row.getField(0));
            if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
                top.put(row.getField(1), row.getField(2));
            } else {
                top.remove(row.getField(1));
            }
        }
        Object[] lists = tops.stream().map(top -> top.entrySet().stream()
                .map(entry -> "[\"%s\",%s]".formatted(entry.getKey(), entry.getValue()))
                .collect(Collectors.joining(","))).toArray();
        System.out.printf("{\"viral_users\":[%s],\"viral_items\":[%s],\"susceptible_users\":[%s]}%n", lists);
        System.exit(0);
    }
}
