package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.http.FormFields;
import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.codec.multipart.FormPartEvent;
import org.springframework.http.codec.multipart.PartEvent;
import org.springframework.http.codec.multipart.PartEventHttpMessageReader;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A form's body, URL-encoded or multipart, that can be searched without being used up. Only if a
 * rule asks is its start read, up to a limit; the application then gets those bytes again, and the
 * rest as they come.
 */
final class FormBody extends BaseSubscriber<DataBuffer> {
  /** As much as Tomcat parses, so that a gateway sees what its upstream will. */
  private static final int MAX_BYTES = 2 << 20;

  private final ServerHttpRequest original;
  private final ByteArrayOutputStream start = new ByteArrayOutputStream(0);
  private final Sinks.Empty<Void> startRead = Sinks.empty();
  private final Sinks.Many<byte[]> rest = Sinks.many().unicast().onBackpressureBuffer();

  private enum Reader {
    NOBODY,
    LIMITER,
    APPLICATION
  }

  private final AtomicReference<Reader> firstReader = new AtomicReference<>(Reader.NOBODY);
  private volatile boolean cutOff;
  private volatile boolean searchedInPart;

  private FormBody(ServerHttpRequest original) {
    this.original = original;
  }

  /** Null if the request has no such body. */
  static @Nullable FormBody of(ServerHttpRequest request) {
    String type = request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
    return StringUtils.startsWithIgnoreCase(type, MediaType.APPLICATION_FORM_URLENCODED_VALUE)
            || isMultipart(request)
        ? new FormBody(request)
        : null;
  }

  private static boolean isMultipart(ServerHttpRequest request) {
    return StringUtils.startsWithIgnoreCase(
        request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE),
        MediaType.MULTIPART_FORM_DATA_VALUE);
  }

  /** The request for the application. */
  ServerHttpRequest request() {
    var replaying =
        new ServerHttpRequestDecorator(original) {
          @Override
          public Flux<DataBuffer> getBody() {
            return Flux.defer(FormBody.this::body);
          }
        };
    // An exchange shares its attributes only with Spring's own request classes.
    return replaying.mutate().build();
  }

  private Flux<DataBuffer> body() {
    if (firstReader.compareAndExchange(Reader.NOBODY, Reader.APPLICATION) != Reader.LIMITER) {
      return original.getBody();
    }
    return startRead
        .asMono()
        .then(Mono.fromSupplier(start::toByteArray))
        .concatWith(
            Flux.defer(() -> cutOff ? rest.asFlux().doOnRequest(this::request) : Flux.empty()))
        .map(DefaultDataBufferFactory.sharedInstance::wrap);
  }

  /** The first value of each name. Empty if the body cannot be read. */
  Mono<Function<String, @Nullable String>> values(ServerWebExchange exchange) {
    return Mono.defer(
            () -> {
              Reader first = firstReader.compareAndExchange(Reader.NOBODY, Reader.LIMITER);
              if (first == Reader.APPLICATION) {
                return exchange
                    .getFormData()
                    .<Function<String, @Nullable String>>map(form -> form::getFirst);
              }
              if (first == Reader.NOBODY) {
                original.getBody().subscribe(this);
              }
              return startRead
                  .asMono()
                  .then(
                      isMultipart(original)
                          ? Mono.defer(this::textParts)
                          : Mono.fromSupplier(this::fields));
            })
        .onErrorComplete();
  }

  /** Whether a URL-encoded form has more than was searched. An upload usually has. */
  boolean wasSearchedInPart() {
    return searchedInPart;
  }

  private Function<String, @Nullable String> fields() {
    Charset charset = charset();
    String text = start.toString(charset);
    searchedInPart = cutOff || StringUtils.countOccurrencesOf(text, "&") >= FormFields.MAX_FIELDS;
    String wholeFields = cutOff ? text.substring(0, text.lastIndexOf('&') + 1) : text;
    return CollectionUtils.toMultiValueMap(FormFields.parse(wholeFields, charset))::getFirst;
  }

  /** The fields before the place where the upload was cut off, at which the reader fails. */
  private Mono<Function<String, @Nullable String>> textParts() {
    var read =
        new ServerHttpRequestDecorator(original) {
          @Override
          public Flux<DataBuffer> getBody() {
            return Flux.just(DefaultDataBufferFactory.sharedInstance.wrap(start.toByteArray()));
          }
        };
    return new PartEventHttpMessageReader()
        .read(ResolvableType.forClass(PartEvent.class), read, Map.of())
        .onErrorComplete()
        .ofType(FormPartEvent.class)
        .collect(
            HashMap<String, String>::new,
            (fields, field) -> fields.putIfAbsent(field.name(), field.value()))
        .map(fields -> fields::get);
  }

  private Charset charset() {
    try {
      MediaType type = original.getHeaders().getContentType();
      return Objects.requireNonNullElse(
          type == null ? null : type.getCharset(), StandardCharsets.UTF_8);
    } catch (IllegalArgumentException unknown) {
      return StandardCharsets.UTF_8;
    }
  }

  @Override
  protected void hookOnSubscribe(Subscription subscription) {
    request(1);
  }

  /** Copies the bytes, so that no pooled buffer is held while the request waits or is refused. */
  @Override
  protected void hookOnNext(DataBuffer buffer) {
    byte[] bytes = new byte[buffer.readableByteCount()];
    DataBufferUtils.release(buffer.read(bytes));
    if (cutOff) {
      rest.tryEmitNext(bytes);
      return;
    }
    start.writeBytes(bytes);
    cutOff = start.size() > MAX_BYTES;
    if (cutOff) {
      startRead.tryEmitEmpty();
    } else {
      request(1);
    }
  }

  @Override
  protected void hookOnComplete() {
    rest.tryEmitComplete();
    startRead.tryEmitEmpty();
  }

  @Override
  protected void hookOnError(Throwable failure) {
    rest.tryEmitError(failure);
    startRead.tryEmitError(failure);
  }
}
