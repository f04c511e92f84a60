package dev.ratelimit.internal.http;

import dev.ratelimit.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.template.TemplateAvailabilityProviders;
import org.springframework.boot.autoconfigure.web.WebProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.Resource;

/** The application's own error/429 and error/503 pages, found at start-up where Boot looks. */
public final class OwnErrorPages {

  private final Set<String> templates = new HashSet<>();
  private final Map<String, Body> files = new HashMap<>();

  public OwnErrorPages(ApplicationContext context) {
    var providers = new TemplateAvailabilityProviders(context);
    WebProperties.Resources resources =
        Binder.get(context.getEnvironment())
            .bindOrCreate("spring.web.resources", WebProperties.Resources.class);
    for (String view : List.of("error/429", "error/503")) {
      if (providers.getProvider(view, context) != null) {
        templates.add(view);
      }
      Stream.of(resources.getStaticLocations())
          .map(location -> context.getResource(location + view + ".html"))
          .filter(Resource::exists)
          .findFirst()
          .ifPresent(file -> files.put(view, read(file)));
    }
  }

  private static Body read(Resource file) {
    try {
      return new Body(RefusalPage.CONTENT_TYPE, file.getContentAsString(StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether a view resolver can render {@link RefusalPage#viewName}. That comes before a file. */
  public boolean hasTemplate(Refusal refusal) {
    return templates.contains(RefusalPage.viewName(refusal));
  }

  public @Nullable Body file(Refusal refusal) {
    return files.get(RefusalPage.viewName(refusal));
  }
}
