import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Copies the paid orders to another topic, in transactions that commit with the checkpoints. */
public class PaidOrders {
  public static void main(String[] arguments) throws Exception {
    Path checkpoints = Files.createDirectories(Path.of("checkpoints").toAbsolutePath());
    Configuration settings = new Configuration();
    settings.setString("parallelism.default", "1");
    settings.setString("execution.checkpointing.interval", "1s");
    settings.setString("execution.checkpointing.dir", checkpoints.toUri().toString());
    settings.setString("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    settings.setString("rest.bind-address", "127.0.0.1");
    // A cluster with high availability would find its latest checkpoint by itself.
    try (Stream<Path> files = Files.find(checkpoints, 3, (file, status) -> file.endsWith("_metadata"))) {
      files.max(Comparator.comparingLong(file -> file.toFile().lastModified()))
          .ifPresent(file -> settings.setString("execution.state-recovery.path", file.getParent().toUri().toString()));
    }

    String servers = System.getenv("KAFKA_BOOTSTRAP_SERVERS");
    KafkaSource<String> orders = KafkaSource.<String>builder()
        .setBootstrapServers(servers)
        .setGroupId("paid-orders")
        .setTopics("orders")
        .setValueOnlyDeserializer(new SimpleStringSchema())
        .build();
    KafkaSink<String> paid = KafkaSink.<String>builder()
        .setBootstrapServers(servers)
        .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
            .setTopic("paid")
            .setValueSerializationSchema(new SimpleStringSchema())
            .build())
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix("paid-orders")
        .build();

    StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(settings);
    flink.fromSource(orders, WatermarkStrategy.noWatermarks(), "orders")
        .filter(order -> order.contains("\"paid\""))
        .sinkTo(paid);
    flink.execute();
  }
}
