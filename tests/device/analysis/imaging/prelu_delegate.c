/* A real LiteRT delegate, as small as one can be: it runs the PRELU operators of float models.
 *
 * LiteRT's wheel has no headers, so the parts of its stable C interface that this needs are
 * declared here. The option `fail` makes it fail at `start`, or at the first `model`. */

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, FAILED = 1, PRELU = 54, DELEGATE = 51 };

typedef struct { int size; int data[]; } Ints;
typedef struct { Ints *inputs, *outputs; void *intermediates, *temporaries, *state; } Node;
typedef struct { void *delegate; Ints *nodes; } Piece;
typedef struct {
  int type;
  float *data;
  void *dims, *quantization;
  int allocation_type;
  size_t bytes;
  void *unused[8];
} Tensor;

typedef struct Context Context;
typedef struct {
  void *(*init)(Context *, const Piece *, size_t);
  void (*free)(Context *, void *);
  void *prepare;
  int (*invoke)(Context *, Node *);
  void *profiling_string;
  int32_t code;
  const char *name;
  int version;
  void *unused[3];
} Kernel;

typedef struct Delegate {
  void *fails;
  int (*prepare)(Context *, struct Delegate *);
  void *unused[5];
} Delegate;

struct Context {
  size_t tensor_count;
  int (*plan)(Context *, Ints **);
  Tensor *tensors;
  void *unused[4];
  int (*node)(Context *, int, Node **, Kernel **);
  int (*replace)(Context *, Kernel, const Ints *, Delegate *);
};

static Ints *new_ints(int room) { return calloc(1 + room, sizeof(int)); }

/* A piece's state is the input, the slopes and the output of each of its operators. */
static void *start_piece(Context *context, const Piece *piece, size_t length) {
  Ints *tensors = new_ints(3 * piece->nodes->size);
  for (int i = 0; i < piece->nodes->size; i++) {
    Node *node;
    Kernel *kernel;
    context->node(context, piece->nodes->data[i], &node, &kernel);
    tensors->data[tensors->size++] = node->inputs->data[0];
    tensors->data[tensors->size++] = node->inputs->data[1];
    tensors->data[tensors->size++] = node->outputs->data[0];
  }
  return tensors;
}

static void free_piece(Context *context, void *state) { free(state); }

static int run_piece(Context *context, Node *node) {
  Ints *tensors = node->state;
  for (int i = 0; i < tensors->size; i += 3) {
    Tensor *input = &context->tensors[tensors->data[i]];
    Tensor *slopes = &context->tensors[tensors->data[i + 1]];
    Tensor *output = &context->tensors[tensors->data[i + 2]];
    size_t channels = slopes->bytes / sizeof(float);
    for (size_t at = 0; at < input->bytes / sizeof(float); at++) {
      float value = input->data[at];
      output->data[at] = value > 0 ? value : value * slopes->data[at % channels];
    }
  }
  return OK;
}

static int take_operators(Context *context, Delegate *delegate) {
  if (delegate->fails) return FAILED;
  Ints *plan;
  context->plan(context, &plan);
  Ints *taken = new_ints(plan->size);
  for (int i = 0; i < plan->size; i++) {
    Node *node;
    Kernel *kernel;
    context->node(context, plan->data[i], &node, &kernel);
    if (kernel->code == PRELU) taken->data[taken->size++] = plan->data[i];
  }
  Kernel kernel = {
      .init = start_piece, .free = free_piece, .invoke = run_piece, .code = DELEGATE, .name = "prelu"};
  int status = context->replace(context, kernel, taken, delegate);
  free(taken);
  return status;
}

Delegate *tflite_plugin_create_delegate(
    char **keys, char **values, size_t count, void (*report)(const char *)) {
  const char *fail = count && !strcmp(keys[0], "fail") ? values[0] : "";
  if (!strcmp(fail, "start")) {
    report("no accelerator is attached");
    return NULL;
  }
  Delegate *delegate = calloc(1, sizeof(Delegate));
  delegate->fails = strcmp(fail, "model") ? NULL : delegate;
  delegate->prepare = take_operators;
  return delegate;
}

void tflite_plugin_destroy_delegate(Delegate *delegate) { free(delegate); }
