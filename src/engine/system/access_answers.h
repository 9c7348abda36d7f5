/* engine/system/access_answers.h: answers the questions of functions/access.c. */
#pragma once

#include "engine/system/viewer.h"

/* For TOPIC_ROLE_NAME and the topics after it. */
MUST_USE bool access_answer(const Viewer *viewer, const Question *question, const char **answer,
                            Error *err);
