package dev.ratelimit.internal.aop;

import java.lang.reflect.Method;
import java.util.List;
import org.springframework.core.annotation.MergedAnnotations;

/** Who calls a method, told by the names of its annotations, so that no library need be present. */
enum MethodRole {
  KAFKA_LISTENER(
      List.of("org.springframework.kafka.listener.GenericMessageListener"),
      List.of(
          "org.springframework.kafka.annotation.KafkaListener",
          "org.springframework.kafka.annotation.KafkaHandler",
          "org.springframework.kafka.annotation.DltHandler")),
  RABBIT_LISTENER(
      List.of("org.springframework.amqp.core.MessageListener"),
      List.of(
          "org.springframework.amqp.rabbit.annotation.RabbitListener",
          "org.springframework.amqp.rabbit.annotation.RabbitHandler")),
  JMS_LISTENER(
      List.of(
          "jakarta.jms.MessageListener",
          "org.springframework.jms.listener.SessionAwareMessageListener"),
      List.of("org.springframework.jms.annotation.JmsListener")),

  /** A controller's method for HTTP, or a JAX-RS resource's. */
  HANDLER(
      List.of(),
      List.of(
          "org.springframework.web.bind.annotation.RequestMapping",
          "org.springframework.web.service.annotation.HttpExchange",
          "jakarta.ws.rs.HttpMethod",
          "jakarta.ws.rs.Path")),
  /** A controller's method for GraphQL. */
  GRAPHQL_FIELD(
      List.of(),
      List.of(
          "org.springframework.graphql.data.method.annotation.SchemaMapping",
          "org.springframework.graphql.data.method.annotation.BatchMapping",
          "org.springframework.graphql.data.federation.EntityMapping")),
  /** A controller's method for STOMP or RSocket. */
  MESSAGE_HANDLER(
      List.of(),
      List.of(
          "org.springframework.messaging.handler.annotation.MessageMapping",
          "org.springframework.messaging.simp.annotation.SubscribeMapping",
          "org.springframework.messaging.rsocket.annotation.ConnectMapping")),
  JOB(List.of(), List.of("org.springframework.scheduling.annotation.Scheduled")),

  /** Called by the application's own code. */
  SERVICE(List.of(), List.of());

  @SuppressWarnings("ImmutableEnumChecker")
  private final List<String> listenerInterfaces;

  @SuppressWarnings("ImmutableEnumChecker")
  private final List<String> annotations;

  MethodRole(List<String> listenerInterfaces, List<String> annotations) {
    this.listenerInterfaces = listenerInterfaces;
    this.annotations = annotations;
  }

  static MethodRole of(Method method, Class<?> owner) {
    MergedAnnotations present = Annotations.search(method);
    for (MethodRole role : values()) {
      if (role.annotations.stream().anyMatch(present::isPresent)
          || (method.getName().startsWith("onMessage") && role.isImplementedBy(owner))) {
        // An HTTP client's interface has the same annotations as the controller that it calls.
        return role.answersClients() && owner.isInterface() ? SERVICE : role;
      }
    }
    return SERVICE;
  }

  private boolean isImplementedBy(Class<?> type) {
    return listenerInterfaces.contains(type.getName())
        || Annotations.parentsOf(type).anyMatch(this::isImplementedBy);
  }

  boolean answersClients() {
    return this == HANDLER || this == GRAPHQL_FIELD || this == MESSAGE_HANDLER;
  }

  boolean isListener() {
    return !listenerInterfaces.isEmpty();
  }

  /** Whether the caller is a container, which has no request. */
  boolean hasNoRequest() {
    return isListener() || this == JOB;
  }
}
