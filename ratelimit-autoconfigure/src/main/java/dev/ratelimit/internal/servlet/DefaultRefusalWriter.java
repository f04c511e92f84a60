package dev.ratelimit.internal.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.http.Body;
import dev.ratelimit.internal.http.OwnErrorPages;
import dev.ratelimit.internal.http.RefusalPage;
import dev.ratelimit.internal.http.Refusals;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Gives a browser a page, the application's own if it has one, and any other client problem JSON.
 */
public final class DefaultRefusalWriter implements RefusalWriter {

  private final OwnErrorPages pages;
  private final @Nullable ErrorTemplates templates;

  public DefaultRefusalWriter(OwnErrorPages pages, @Nullable ErrorTemplates templates) {
    this.pages = pages;
    this.templates = templates;
  }

  @Override
  public void write(HttpServletRequest request, HttpServletResponse response, Refusal refusal)
      throws IOException {
    if (!RefusalPage.isPreferred(request.getHeader(HttpHeaders.ACCEPT))) {
      RefusalResponses.write(Refusals.problem(refusal), response);
    } else if (templates == null
        || !pages.hasTemplate(refusal)
        || !templates.render(request, response, refusal)) {
      Body own = pages.file(refusal);
      RefusalResponses.write(
          own != null ? own : RefusalPage.of(refusal, request::getHeader, request.getContextPath()),
          response);
    }
  }
}
